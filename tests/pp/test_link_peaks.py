import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regulonet as rn
from regulonet._methods.priors.links import load_links
from regulonet._utils.exceptions import InputError
from tests.helpers.toy_locus import GENES, SITES, TADS, format_peak_name, make_intervals, make_locus_study

LOOPS = pd.DataFrame([["1", 149_000, 151_000, "1", 199_000, 201_000]])


def compute_links(mdata, **options):
    rn.pp.link_peaks(mdata, **options)
    return load_links(mdata)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"method": "body"}, {12_000: "Tfa", 95_000: "Tfb", 143_000: "Near", 155_000: "Near", 259_900: "Far"}),
        ({"method": "body", "window": 0}, {155_000: "Near", 259_900: "Far"}),
        ({"method": "upstream", "window": 7000}, {95_000: "Tfb", 143_000: "Near", 259_900: "Far"}),
        ({"method": "tss", "window": 6000}, {95_000: "Tfb", 155_000: "Near", 259_900: "Far"}),
        ({"method": "nearest"}, dict(zip(SITES, ["Tfa", "Tfb", "Near", "Near", "Near", "Far"], strict=True))),
        ({"method": "loops", "loops": LOOPS}, {200_000: "Near", 259_900: "Far"}),
    ],
)
def test_each_method_returns_expected_links(options, expected):
    links = compute_links(make_locus_study(), **options)
    assert links[["region", "gene"]].to_numpy().tolist() == [
        [format_peak_name(start), gene] for start, gene in expected.items()
    ]


def test_body_distances_are_measured_to_gene_body():
    assert compute_links(make_locus_study(), method="body")["distance"].tolist() == [7600, 5000, 6600, 0, 0]


def test_tad_links_stay_within_domain_and_decay_with_distance():
    links = compute_links(make_locus_study(), method="tad", tads=TADS.assign(chrom="Chr1"))
    links = links.set_index(["gene", "region"])["weight"]
    assert set(links["Near"].index) == {format_peak_name(143_000), format_peak_name(155_000), format_peak_name(200_000)}
    assert (
        links["Near"][format_peak_name(155_000)]
        > links["Near"][format_peak_name(143_000)]
        > links["Near"][format_peak_name(200_000)]
    )
    assert links["Far"][format_peak_name(259_900)] == 1


def test_promoters_link_to_their_genes_without_peaks():
    links = compute_links(rn.create(annotation=GENES))
    assert links["region"].tolist() == links["gene"].tolist() == GENES["name"].tolist()


def test_errors_name_missing_inputs():
    with pytest.raises(InputError, match="tads="):
        compute_links(make_locus_study(), method="tad")
    with pytest.raises(InputError, match="annotation="):
        compute_links(make_locus_study(annotation=None))
    with pytest.raises(InputError, match=r"No chromosome of the peaks \('NC_1'\)"):
        compute_links(make_locus_study(make_intervals([5], chrom="NC_1")))


def make_paired_study(rna_names, atac_names, **options):
    """Return a container and its peak counts.

    `Near` correlates with the peak at 200,000. `Far` and the peak at 95,000 have only a batch effect in common.
    """
    rng = np.random.default_rng(0)
    batch = np.arange(len(rna_names)) % 2
    counts = pd.DataFrame(rng.poisson(100, (len(rna_names), 6)), index=atac_names, columns=map(format_peak_name, SITES))
    counts[format_peak_name(200_000)] = rng.poisson(rng.uniform(10, 60, len(counts)))
    counts[format_peak_name(95_000)] += 60 * batch
    counts[format_peak_name(390_000)] = 5000
    values = pd.DataFrame(rng.normal(5, 0.3, (len(counts), 5)), index=rna_names, columns=list(GENES["name"]))
    values["Near"] += np.log2(1 + counts[format_peak_name(200_000)].to_numpy())
    values["Far"] += 2 * batch
    sample_table = pd.DataFrame({"batch": batch}, index=rna_names)
    return rn.create(values, samples=sample_table, annotation=GENES, peaks=counts.iloc[::-1], **options), counts


def test_correlation_equals_scipy_and_removes_covariates():
    names = [f"s{n}" for n in range(40)]
    mdata, counts = make_paired_study(names, names)
    links = compute_links(mdata, method="correlation", fdr=0.001).set_index("gene")
    assert links["region"].to_dict() == {"Far": format_peak_name(95_000), "Near": format_peak_name(200_000)}
    depths = counts.sum(axis=1)
    signal = np.log2(1 + counts[format_peak_name(200_000)] * depths.median() / depths)
    expected = stats.pearsonr(signal, mdata["rna"].to_df()["Near"], alternative="greater")
    np.testing.assert_allclose(links.loc["Near", ["weight", "p_value"]].astype(float), expected, rtol=1e-6)
    adjusted = compute_links(make_paired_study(names, names, covariates=["batch"])[0], method="correlation", fdr=0.001)
    assert adjusted["gene"].tolist() == ["Near"]


def test_mismatched_barcodes_affect_only_correlation():
    barcodes = [f"AAAC{'ACGT'[n % 4] * (n + 1)}-1" for n in range(8)]
    mdata, _ = make_paired_study([f"s1_{code}" for code in barcodes], [f"{code}_s1" for code in barcodes])
    assert compute_links(mdata)["region"].nunique() == 7
    with pytest.raises(InputError, match=r"'s1_AAACA-1'.*-1_s1'"):
        compute_links(mdata, method="correlation")
