import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._methods.timecourse.data import TimeCourseDesign, load_time_courses
from regulonet._methods.timecourse.gene_selection import resolve_modelled_genes
from regulonet._utils.exceptions import InputError


def make_container(n_replicates, n_responding, **options):
    """Return 800 genes: the first `n_responding` have a weak trend, and the last has high variance and no trend."""
    times = np.repeat([0, 1, 2, 3, 4, 6], n_replicates)
    values = np.random.default_rng(0).normal(8, 0.02, (len(times), 800))
    values[:, :n_responding] += np.outer(times / 6, np.linspace(0.9, 0.6, n_responding))
    values[:, -1] += 3 * (-1) ** np.arange(len(times))
    frame = pd.DataFrame(values).rename(index="s{}".format, columns="g{:03}".format)
    return rn.create(frame, samples=pd.DataFrame({"hours": times}, index=frame.index), **options)


def select_gene_indices(mdata, **options):
    rn.pp.select_changing_genes(mdata, time="hours", **options)
    return np.flatnonzero(mdata["rna"].var["is_changing"]).tolist()


def test_replicated_courses_are_selected_by_trend():
    assert select_gene_indices(make_container(3, 350)) == list(range(350))


def test_unreplicated_courses_are_selected_by_amplitude():
    assert select_gene_indices(make_container(1, 50), n_genes=51) == [*range(50), 799]
    assert len(select_gene_indices(make_container(1, 50))) == 300


def test_auto_falls_back_to_amplitude_with_few_trends():
    assert len(select_gene_indices(make_container(3, 20))) == 300
    assert select_gene_indices(make_container(3, 20), method="trend") == list(range(20))
    with pytest.raises(InputError, match="No gene was selected"):
        select_gene_indices(make_container(3, 0), method="trend")


def test_min_level_applies_to_maximum():
    assert select_gene_indices(make_container(1, 50), min_level=10) == [799]


def test_specified_targets_bypass_default_selection():
    specified = make_container(1, 50, targets=[f"g{number:03}" for number in range(400)])
    filtered = make_container(1, 50)
    for mdata, expected in ((specified, 400), (filtered, 300)):
        for _ in range(2):
            assert len(resolve_modelled_genes(mdata, load_time_courses(mdata, TimeCourseDesign("hours")))) == expected
            rn.pp.select_genes(mdata)
