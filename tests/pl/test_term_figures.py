import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.functional_sites import make_gene_container, make_planted_site_study


def get_tick_labels(ticks):
    return [tick.get_text() for tick in ticks]


@pytest.mark.parametrize(("contrast", "column"), [(None, "strength"), (("A", "B"), "score")])
def test_site_terms_starts_with_best_pair(contrast, column):
    mdata, sites = make_planted_site_study()
    rn.tl.llm3d(mdata, sites=sites, gate="paper", contrast=contrast)
    ax = rn.pl.site_terms(mdata, contrast=contrast, n_sites=3)
    assert (get_tick_labels(ax.get_xticklabels())[0], get_tick_labels(ax.get_yticklabels())[0]) == ("tf0", "t0")
    assert ax.images[0].get_array()[0, 0] == pytest.approx(rn.get.result(mdata, "llm3d")[column][0])
    with pytest.raises(InputError, match="two of the clusters"):
        rn.pl.site_terms(mdata, contrast=("A", "Z"))


def test_site_terms_numbers_clusters_with_long_names():
    mdata, sites = make_planted_site_study()
    rn.tl.llm3d(mdata, sites=sites)
    assert rn.pl.site_terms(mdata).texts[0].get_text() == "A"
    mdata["rna"].var["phase"] = mdata["rna"].var["cluster"].map({"A": "phase A", "B": "phase B", "": ""})
    rn.tl.llm3d(mdata, sites=sites, clusters="phase")
    ax = rn.pl.site_terms(mdata)
    assert ax.texts[0].get_text() == "1"
    assert ax.get_title().startswith("1 = phase A")


def test_enrichment_shows_one_or_several_queries():
    genes = [f"g{index}" for index in range(200)]
    mdata = make_gene_container(genes)
    sets = {r"$\broken{$": genes[:20], "second": genes[20:40], "rest": genes[40:]}
    rn.tl.enrich(mdata, genes={"up": genes[:25], "down": genes[25:40], "flat": genes[50:52]}, gene_sets=sets)
    ax = rn.pl.enrichment(mdata)
    ax.figure.canvas.draw()
    assert get_tick_labels(ax.get_xticklabels()) == ["up", "down"]
    assert rn.pl.enrichment(mdata, queries="up").collections[0].get_offsets().tolist() == [[0.8, 0]]
    with pytest.raises(InputError, match="fdr=1"):
        rn.pl.enrichment(mdata, queries="flat")
    with pytest.raises(InputError, match="no rows for 'other'"):
        rn.pl.enrichment(mdata, queries="other")
