"""Files in the layouts of real tools. Their names and values are invented."""

import pytest

import regulonet as rn
from regulonet._io.gene_sets import read_gene_sets

SAMPLES = ["ctl1", "ctl2", "ctl3", "trt1", "trt2", "trt3"]
PEAKS = ["chr1:1000-1400", "chr1:4000-4400", "chr1:7000-7400", "chr1:10000-10400"]


@pytest.fixture
def cases(shared):
    return shared / "cases"


@pytest.mark.parametrize(
    ("name", "sample_count", "first_value"),
    [
        ("stats-as-samples/deseq2_with_counts.csv", 6, 598),
        ("counts-and-fpkm/expression.tsv", 6, 598),
        ("one-sample-quant/s1/quant.sf", 1, 598),
        ("one-sample-quant/s1.genes.results", 1, 598),
        ("one-sample-quant", 2, 598),
        ("headerless-counts/s1_ReadsPerGene.out.tab", 1, 584),
        ("gct/padded_by_excel.gct", 6, 598),
        ("gct/v1_3.gct", 6, 598),
        ("zipped/counts.zip", 6, 598),
        ("cellbender-h5/filtered.h5", 6, 9),
        ("loom/cells.loom", 6, 9),
    ],
)
def test_expression_has_expected_shape(cases, name, sample_count, first_value):
    rna = rn.create(cases / name)["rna"]
    assert rna.shape == (sample_count, 12)
    assert rna.X[0, 0] == first_value


@pytest.mark.parametrize(
    ("name", "message"),
    [("stats-as-samples/deseq2_only.tsv", "DESeq2 result"), ("headerless-counts/merged_htseq.tsv", "no header")],
)
def test_invalid_expression_raises(cases, name, message):
    with pytest.raises(rn.InputError, match=message):
        rn.create(cases / name)


@pytest.mark.parametrize(
    ("expression", "samples", "column"),
    [
        ("geo-series-matrix/GSE0_series_matrix.txt", "geo-series-matrix/GSE0_series_matrix.txt", "treatment"),
        ("sample-suffixes/counts.tsv", "sample-suffixes/samples.csv", "condition"),
    ],
)
def test_sample_table_is_joined(cases, expression, samples, column):
    obs = rn.create(cases / expression, samples=cases / samples)["rna"].obs
    assert obs[column].tolist() == ["control"] * 3 + ["treated"] * 3


@pytest.mark.parametrize(
    ("name", "samples", "peaks"),
    [
        ("homer-findpeaks/peaks.txt", ["peaks"], PEAKS),
        ("diffbind-report/report.csv", ["report"], PEAKS),
        ("nfcore-consensus/consensus_peaks.boolean.txt", ["ctl1", "trt1"], PEAKS),
        ("peak-scientific/peak_counts.tsv", SAMPLES, ["chr1:52000-52400", "chr1:100000-100400", "chr1:199600-200000"]),
    ],
)
def test_peaks_have_expected_samples(cases, name, samples, peaks):
    atac = rn.create(peaks=cases / name)["atac"]
    assert list(atac.obs_names) == samples
    assert list(atac.var_names) == peaks


@pytest.mark.parametrize(
    ("expression", "name", "repression_count"),
    [
        ("counts.tsv", "prior-p-values/adj_p.tsv", 0),
        ("counts.tsv", "prior-p-values/distance.tsv", 0),
        ("counts.tsv", "prior-sign-words/dual.tsv", 5),
        ("counts.tsv", "prior-sign-words/interaction.tsv", 5),
        ("counts.tsv", "omnipath-signs/symbols_only.tsv", 5),
        ("counts.tsv", "omnipath-signs/interactions.tsv", 5),
        ("counts.tsv", "gmt-as-prior/tf_targets.gmt", 0),
        ("counts.tsv", "sif/signed.sif", 5),
        ("counts.tsv", "scenic-regulons/edges_plus.tsv", 0),
        ("counts.tsv", "scenic-regulons/reg.csv", 0),
        ("counts.tsv", "scenic-regulons/regulons.gmt", 0),
        ("counts.tsv", "zero-weights/prior.tsv", 5),
        ("symbols_in_description.gct", "gct/prior.tsv", 5),
        ("gene_count_matrix.csv", "id-bar-symbol/prior.tsv", 5),
        ("cells.h5ad", "h5ad-numbered-genes/prior.tsv", 5),
    ],
)
def test_prior_has_ten_edges_from_measured_tfs(cases, expression, name, repression_count):
    mdata = rn.create((cases / name).with_name(expression))
    rn.pp.add_prior(mdata, cases / name)
    prior = rn.get.prior(mdata)
    assert len(prior) == 10
    assert (prior["weight"] < 0).sum() == repression_count
    assert name.endswith("reg.csv") or (prior["weight"].abs() == 1).all()
    assert set(prior["source"]) == set(mdata["rna"].var_names[:2])


@pytest.mark.parametrize("name", ["association.txt", "gene2go.tsv"])
def test_terms_have_expected_sizes(cases, name):
    pairs = read_gene_sets(cases / "gene-to-terms" / name, {"tfa", "900000101"}).pairs
    assert pairs["term"].value_counts().to_dict() == {"GO:9000001": 6, "GO:9000002": 7, "GO:9000003": 6}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hocomoco-names/motifs.pcm", {"TP53", "RELA", "NR3C1", "CTCF"}),
        ("homer-names/known.motif", {"NFIA", "NFIB", "NFIC", "NFIX", "TCF7L2", "HNF4A"}),
    ],
)
def test_motif_prior_has_expected_regulators(cases, name, expected):
    directory = (cases / name).parent
    mdata = rn.create(directory / "counts.tsv", annotation=directory / "genes.gtf", peaks=directory / "peaks.bed")
    rn.pp.scan_motifs(mdata, genome=directory / "genome.fa", motifs=cases / name)
    rn.pp.link_peaks(mdata)
    rn.pp.build_prior(mdata)
    assert set(rn.get.prior(mdata)["source"]) == expected


def test_gene_copies_are_linked_separately(cases):
    directory = cases / "gtf-two-loci"
    mdata = rn.create(directory / "counts.tsv", annotation=directory / "refgene.gtf", peaks=directory / "peaks.bed")
    rn.pp.link_peaks(mdata)
    links = mdata.uns["links"]["peaks"]
    assert set(links["region"][links["gene"] == "Tgt1"]) == {"chr1:999700-1000100", "chr1:90999700-91000100"}


def test_prokka_coding_sequences_are_genes(cases):
    mdata = rn.create(cases / "prokka-gff/counts.tsv", annotation=cases / "prokka-gff/annotation.gff")
    assert mdata["rna"].var["start"].notna().all()


@pytest.mark.filterwarnings("ignore::anndata.OldFormatWarning")
def test_converted_seurat_object_is_saved(cases, tmp_path):
    rn.write(rn.create(cases / "seurat-h5ad/converted.h5ad"), tmp_path / "study.h5mu")
    assert rn.read(tmp_path / "study.h5mu")["rna"].raw.var_names[0] == "Tfa"
