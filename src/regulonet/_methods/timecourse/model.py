"""The parameters of a time-lagged network, stored with it so that later steps can repeat its pair tests."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.networks import Network
from regulonet._methods.timecourse.data import TimeCourseDesign, TimeCourses, load_time_courses
from regulonet._methods.timecourse.lags import LaggedProfiles
from regulonet._methods.timecourse.pair_statistics import NullDistribution, PairStatistics, compute_pair_statistics
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Function, format_values

METHOD_NAME = "lagged_correlation"
_FUNCTION = Function(f"tl.{METHOD_NAME}")


@dataclass(frozen=True, kw_only=True)
class LagModel:
    """The input data, the lags with their prior, and the null genes. The field names are stored in containers."""

    design: TimeCourseDesign
    layer: str | None
    series: list[str]
    lags: list[float]
    lag_prior: list[float]
    prior_fraction: float
    null_genes: list[str]
    # Expressed regulators whose mRNA does not change. They are not correlated, but may act after translation.
    unchanged_regulators: list[str] = field(default_factory=list)

    @classmethod
    def from_network(cls, network: Network) -> Self:
        """Return the model that produced `network`."""
        if network.method != METHOD_NAME:
            raise InputError(t"Expected a network from {_FUNCTION}, not one from {network.method!r}.")
        return cls(**{**network.details, "design": TimeCourseDesign(**network.details["design"])})

    def load_courses(self, mdata: MuData, genes: pd.Index) -> TimeCourses:
        """Return the correlated series. Raise `InputError` if a series, a null gene or one of `genes` is missing."""
        courses = load_time_courses(mdata, self.design, self.layer)
        missing_genes = genes.union(self.null_genes).difference(courses.changes.columns)
        missing_series = sorted(set(self.series) - set(courses.points["series"]))
        if missing := [*missing_genes, *missing_series]:
            raise InputError(t"{format_values(missing)} can no longer be used. Run {_FUNCTION} again.")
        return courses.select_series(self.series)

    def compute_statistics(
        self, courses: TimeCourses, regulators: pd.Index, targets: pd.Index, n_jobs: int | None
    ) -> PairStatistics:
        """Test each of `regulators` against each of `targets`."""
        null_genes = schema.as_index(self.null_genes)
        null_profiles = self._shift_profiles(courses, null_genes, null_genes)
        null = NullDistribution.from_profiles(null_profiles, np.array(self.lag_prior), self.prior_fraction)
        return compute_pair_statistics(self._shift_profiles(courses, regulators, targets), null, n_jobs)

    def _shift_profiles(self, courses: TimeCourses, regulators: pd.Index, targets: pd.Index) -> LaggedProfiles:
        return LaggedProfiles.from_series(
            courses.series_times,
            np.array(self.lags),
            courses.changes[regulators].to_numpy(),
            courses.changes[targets].to_numpy(),
        )
