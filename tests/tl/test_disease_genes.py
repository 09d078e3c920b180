import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.supplied_networks import (
    make_gene_names,
    make_network_container,
    make_random_edges,
    read_published_th17,
    write_and_read,
)


def get_phenotype_genes(mdata):
    return rn.get.result(mdata, "disease_genes_genes")


def test_unadjusted_test_matches_scipy_and_defines_subnetwork(tmp_path):
    edges = pd.DataFrame(
        [*make_random_edges(5, 200, 200).to_numpy().tolist(), *[("Tf", gene, 1) for gene in make_gene_names(20)]]
    )
    mdata = make_network_container(edges.to_numpy(), targets=make_gene_names(200))
    sets = {"CD4/CD8 ratio": make_gene_names(25, 10), "Height": make_gene_names(200, 150), "Rare": make_gene_names(4)}
    catalog = pd.DataFrame([(name, gene) for name in sets for gene in sets[name]], columns=["phenotype", "gene"])
    rn.tl.disease_genes(mdata, catalog=catalog, match_degrees=False)
    loaded = write_and_read(mdata, tmp_path)
    table = rn.get.result(loaded, "disease_genes")
    assert table.iloc[0, :5].tolist() == ["Tf", "CD4/CD8 ratio", 10, 20, 15]
    assert table["q_value"][0] == pytest.approx(stats.hypergeom.sf(9, 200, 20, 15) * 6 * 2, rel=1e-9)
    assert "Rare" not in set(table["phenotype"])
    expected = edges[edges[1].isin(sets["CD4/CD8 ratio"])]
    assert set(rn.get.graph(loaded, phenotype="cd4/cd8 ratio").edges) == set(zip(expected[0], expected[1], strict=True))
    with pytest.raises(InputError, match="nearest phenotypes are 'Height'"):
        rn.get.graph(loaded, phenotype="Hieght")


def test_degree_matching_removes_gene_length_bias():
    rng = np.random.default_rng(0)
    genes = np.array(make_gene_names(1000))
    probabilities = np.where(np.arange(1000) < 100, 0.5, 0.04)
    mdata = make_network_container(
        [(f"T{tf}", gene, 1) for tf in range(30) for gene in genes[rng.random(1000) < probabilities]]
    )
    catalog = pd.DataFrame({"phenotype": "Height", "gene": genes[rng.random(1000) < probabilities]})
    counts = []
    for match_degrees in (False, True):
        rn.tl.disease_genes(mdata, catalog=catalog, match_degrees=match_degrees)
        counts.append(rn.get.result(mdata, "disease_genes")["is_enriched"].sum())
    assert counts[0] > 20
    assert counts[1] == 0


def test_snps_map_to_nearest_gene_body_within_one_megabase():
    coordinates = {"g0": (1000, 900_000), "g1": (950_000, 951_000), "g2": (5_000_000, 5_001_000)}
    annotation = pd.DataFrame(
        [("chr1", *interval, "+", name) for name, interval in coordinates.items()],
        columns=["chrom", "start", "end", "strand", "name"],
    )
    positions = {"in": 899_000, "near end": 910_000, "near start": 940_000, "far": 3_000_000, "past": 5_900_000}
    catalog = pd.DataFrame({"phenotype": "Gout", "snp": list(positions), "chr": 1, "pos": list(positions.values())})
    mdata = make_network_container(make_random_edges(3, 20, 40), targets=make_gene_names(20))
    rn.tl.disease_genes(mdata, catalog=catalog, annotation=annotation, min_size=1)
    actual = get_phenotype_genes(mdata).set_index("snp")["gene"].to_dict()
    assert actual == {"in": "g0", "near end": "g0", "near start": "g1", "past": "g2"}
    with pytest.raises(InputError, match="pass annotation="):
        rn.tl.disease_genes(mdata, catalog=catalog)


@pytest.fixture(scope="module")
def catalog(data):
    return pd.read_csv(data / "reference/gwas_catalog_20120320.tsv.gz", sep="\t", encoding="cp1252")


def test_matching_build_agrees_with_catalog_and_shifted_build_raises(data, catalog):
    annotation = data / "human_chr20_hg19/genes.gtf"
    genes = pd.read_csv(data / "human_chr20_hg19/genes.bed", sep="\t", header=None, comment="#")[3].unique()
    mdata = make_network_container([("Tf", gene, 1) for gene in genes])
    chr20_catalog = catalog[catalog["Chr_id"] == 20]
    assignments = []
    for source in (None, annotation):
        rn.tl.disease_genes(mdata, catalog=chr20_catalog, annotation=source, min_size=1)
        assignments.append(set(get_phenotype_genes(mdata).itertuples(index=False)))
    assert len(assignments[0] & assignments[1]) > 0.9 * len(assignments[0]) > 50
    shifted = chr20_catalog.assign(Chr_pos=chr20_catalog["Chr_pos"] + 1_300_000)
    with pytest.raises(InputError, match="different genome builds"):
        rn.tl.disease_genes(mdata, catalog=shifted, annotation=annotation)
    rn.tl.disease_genes(mdata, catalog=shifted, annotation=annotation, min_size=1, check_build=False)


def test_orthologs_map_human_genes_to_mouse_network(data, golden, catalog):
    mdata = make_network_container(read_published_th17(golden), genes=["H2-Ab1"])
    orthologs = pd.read_csv(data / "reference/orthologs_mouse_to_human.csv.gz").dropna()
    rn.tl.disease_genes(mdata, catalog=data / "reference/gwas_catalog_20120320.tsv.gz")
    assert "H2-Ab1" not in set(get_phenotype_genes(mdata)["gene"])
    rn.tl.disease_genes(mdata, catalog=catalog, orthologs=orthologs)
    assert "H2-Ab1" in set(get_phenotype_genes(mdata)["gene"])
    assert "Il23r" in rn.get.graph(mdata, phenotype="Crohn's disease")
