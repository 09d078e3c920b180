"""Which columns of an expression table are samples, and which names its genes have."""

import zipfile

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regulonet as rn
from regulonet._container.genes import match_genes
from tests.helpers.text_files import write_text_file

RNG = np.random.default_rng(0)
GENE_COUNT = 60
GENES = [f"Gene{index}" for index in range(GENE_COUNT)]
IDS = [f"ENSG{index:011d}" for index in range(GENE_COUNT)]
SAMPLES = ["ctl1", "ctl2", "ctl3", "trt1", "trt2", "trt3"]
MEANS = np.exp(RNG.normal(5, 1.5, (GENE_COUNT, 1)))
COUNTS = pd.DataFrame(RNG.poisson(MEANS, (GENE_COUNT, 6)), index=pd.Index(GENES, name="gene"), columns=SAMPLES)
P_VALUES = RNG.random(GENE_COUNT)
CHANGES = RNG.normal(size=GENE_COUNT)
LENGTHS = RNG.integers(300, 9000, GENE_COUNT)
EXTRA_COLUMNS = {
    **dict.fromkeys(["padj", "P.Value", "trt_vs_ctl.FDR", "gc_content", "svalue", "purity", "lfcSE"], P_VALUES),
    **dict.fromkeys(["log2FoldChange", "logFC.trt", "t", "B", "stat", "z", "effect", "ctl_sd"], CHANGES),
    **dict.fromkeys(["Length", "exonic_bp", "Start", "tx_len", "EntrezID", "tss_pos", "homologene"], LENGTHS),
    **dict.fromkeys(["baseMean", "mean_ctl", "baseMeanA", "Average"], COUNTS.mean(axis=1).to_numpy()),
    **dict.fromkeys(["Total", "rowSums", "max"], COUNTS.sum(axis=1).to_numpy()),
    "tax": 9606,
    "Chr": "chr1",
    "remark": "checked by hand",
}


def get_table(mdata):
    return mdata["rna"].to_df().T


def create_from(directory, table, **options):
    return rn.create(write_text_file(directory, table.to_csv(), "table.csv"), **options)


def assert_has_counts(mdata, expected=COUNTS):
    assert get_table(mdata).to_dict() == expected.to_dict()


@given(
    extra=st.lists(st.sampled_from(sorted(EXTRA_COLUMNS)), min_size=1, max_size=6, unique=True),
    is_logged=st.booleans(),
    data=st.data(),
)
def test_extra_columns_are_ignored_or_named_in_error(tmp_path_factory, extra, is_logged, data):
    expected = np.log2(COUNTS + 1) if is_logged else COUNTS
    table = expected.assign(**{name: EXTRA_COLUMNS[name] for name in extra})
    table = table[data.draw(st.permutations(list(table)))]
    directory = tmp_path_factory.getbasetemp()
    message = None
    try:
        mdata = create_from(directory, table)
    except rn.InputError as error:
        message = str(error)
    if message is None:
        assert_has_counts(mdata, expected)
    else:
        named = message.partition("could be samples")[0]
        assert any(repr(name) in named for name in extra)
        assert not any(repr(name) in named for name in SAMPLES)
        assert "samples=" in message


def test_sample_table_decides_between_samples_and_other_columns(tmp_path):
    table = COUNTS.rename(columns={"ctl1": "Start", "ctl2": "mean_ctl"})
    with pytest.warns(rn.RegulonetWarning, match="'exonic_bp'"):
        mdata = create_from(tmp_path, table.assign(exonic_bp=LENGTHS), samples=pd.DataFrame({"sample": table.columns}))
    assert_has_counts(mdata, table)


@pytest.mark.parametrize(
    "names",
    [
        list("ABCDEF"),
        ["liver", "brain", "heart", "lung", "testis", "blood"],
        ["SD_1", "SD_2", "GC_1", "GC_2", "Total_1", "Total_2"],
        ["RAW_1", "RAW_2", "RAW_3", "BMDM_1", "BMDM_2", "BMDM_3"],
        ["Stat3_ko", "Max_ko", "p53_ko", "heat_30_min", "RANK_1", "dist_colon"],
        [f"{name}_mean" for name in "abcdef"],
        ["0", "10", "20", "30", "45", "60"],
    ],
)
def test_plausible_sample_names_are_samples(tmp_path, names):
    table = COUNTS.set_axis(names, axis=1)
    assert_has_counts(create_from(tmp_path, table), table)


def test_outlying_and_failed_replicates_are_samples(tmp_path):
    table = COUNTS.assign(ctl4=LENGTHS, blank=0)
    assert_has_counts(create_from(tmp_path, table), table)


@pytest.mark.parametrize(
    ("labels", "tool"),
    [
        (["baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"], "DESeq2"),
        (["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"], "limma"),
        (["logFC", "logCPM", "F", "PValue", "FDR"], "edgeR"),
    ],
)
def test_statistics_are_not_samples(tmp_path, labels, tool):
    statistics = pd.DataFrame(dict.fromkeys(labels, np.r_[np.inf, CHANGES[1:]]), index=GENES)
    for source in (statistics, write_text_file(tmp_path, statistics.to_csv(), "result.csv")):
        with pytest.raises(rn.InputError, match=f"{tool} result.*find_drivers"):
            rn.create(source)
    assert_has_counts(create_from(tmp_path, statistics.join(COUNTS)))


@pytest.mark.parametrize(
    ("counts", "other"), [("{}_count", "{}_fpkm"), ("read_count.{}", "TPM.{}"), ("{}", "{}_TPM"), ("{} raw", "{}")]
)
def test_counts_are_preferred_among_several_quantities(tmp_path, counts, other):
    table = (COUNTS / 7).rename(columns=other.format).join(COUNTS.rename(columns=counts.format))
    assert_has_counts(create_from(tmp_path, table))
    assert_has_counts(create_from(tmp_path, table, samples=pd.DataFrame({"sample": SAMPLES})))


def test_matrix_without_header_raises(tmp_path):
    with pytest.raises(rn.InputError, match="no header"):
        rn.create(write_text_file(tmp_path, COUNTS.to_csv(header=False), "counts.csv"))


@pytest.mark.parametrize("template", ["{id}|{symbol}", "{symbol}|{id}", "{id}_{symbol}"])
def test_composite_names_give_id_and_symbol(tmp_path, template):
    names = [template.format(id=gene_id, symbol=symbol) for gene_id, symbol in zip(IDS, GENES, strict=True)]
    mdata = create_from(tmp_path, COUNTS.set_axis(names))
    assert mdata["rna"].var["symbol"].to_dict() == dict(zip(IDS, GENES, strict=True))


@pytest.mark.parametrize(
    ("preamble", "annotation_rows"),
    [("#1.2\t\t\n60\t6\t\t\n", ""), ("#1.3\n60\t6\t1\t1\n", "dose\tna\t0\t0\t0\t5\t5\t5\n")],
)
def test_gct_has_symbols_in_description(tmp_path, preamble, annotation_rows):
    header, _, body = COUNTS.reset_index(names="Description").set_axis(IDS).to_csv(sep="\t").partition("\n")
    mdata = rn.create(write_text_file(tmp_path, f"{preamble}Name{header}\n{annotation_rows}{body}", "counts.gct"))
    assert_has_counts(mdata, COUNTS.set_axis(IDS))
    assert match_genes(mdata, ["Gene3"]).tolist() == [IDS[3]]


def test_series_matrix_is_its_own_sample_table(tmp_path):
    text = (
        '!Series_title\t"A study"\n\n!Sample_title\t"a"\t"b"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
        '!Sample_characteristics_ch1\t"agent: LPS"\t"time: 4"\n!Sample_characteristics_ch1\t"time: 2"\t"agent: PBS"\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"g1"\t1.5\t2.5\n"g2"\t3.5\t4.5\n"g3"\t5.5\t1.5\n'
    )
    path = write_text_file(tmp_path, text, "GSE1_series_matrix.txt.gz")
    assert rn.create(path, samples=path)["rna"].obs.to_dict("index") == {
        "GSM1": {"title": "a", "agent": "LPS", "time": 2},
        "GSM2": {"title": "b", "agent": "PBS", "time": 4},
    }


@pytest.mark.parametrize("template", ["{name}_S{number}", "{name}_S{number}_L001_R1_001", "GSM10000{number}_{name}"])
def test_decorated_sample_names_match_sample_table(tmp_path, template):
    names = [template.format(name=name, number=number) for number, name in enumerate(SAMPLES, start=10)]
    samples = pd.DataFrame({"sample": SAMPLES, "dose": range(6)}).iloc[::-1]
    assert create_from(tmp_path, COUNTS.set_axis(names, axis=1), samples=samples)["rna"].obs["dose"].tolist() == [
        *range(6)
    ]


def test_zip_archive_must_have_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "counts.zip", "w") as archive:
        archive.writestr("counts.csv", COUNTS.to_csv())
        archive.writestr("__MACOSX/._counts.csv", "")
    assert_has_counts(rn.create(tmp_path / "counts.zip"))
    with zipfile.ZipFile(tmp_path / "counts.zip", "a") as archive:
        archive.writestr("tpm.csv", "")
    with pytest.raises(rn.InputError, match=r"'counts\.csv', 'tpm\.csv'"):
        rn.create(tmp_path / "counts.zip")


def test_binary_format_error_names_conversion(tmp_path):
    with pytest.raises(rn.InputError, match=r"an R object.*write\.csv"):
        rn.create(write_text_file(tmp_path, "\0", "counts.rds"))


def test_loom_is_read_with_attributes(tmp_path):
    with h5py.File(tmp_path / "cells.loom", "w") as file:
        file["matrix"] = COUNTS.to_numpy()
        file["col_attrs/CellID"] = SAMPLES
        file["col_attrs/cluster"] = range(6)
        file["row_attrs/Accession"] = IDS
        file["row_attrs/Gene"] = GENES
    mdata = rn.create(tmp_path / "cells.loom")
    assert_has_counts(mdata, COUNTS.set_axis(IDS))
    assert mdata["rna"].var["symbol"].tolist() == GENES
    assert mdata["rna"].obs["cluster"].tolist() == [*range(6)]


def test_seurat_conversion_is_matched_by_features_and_can_be_saved(tmp_path):
    adata = ad.AnnData(COUNTS.to_numpy(dtype=float).T)
    adata.var["_index"] = GENES
    adata.raw = adata
    adata.var = adata.var.rename(columns={"_index": "features"})
    mdata = rn.create(adata)
    assert match_genes(mdata, ["Gene3"]).tolist() == ["3"]
    rn.write(mdata, tmp_path / "study.h5mu")
    assert rn.read(tmp_path / "study.h5mu")["rna"].raw.var_names.tolist() == GENES


@pytest.mark.parametrize("separator", [";", ","])
def test_thousands_points_beside_decimal_commas(tmp_path, separator):
    text = 'gene;baseMean;s1;s2\ng1;"10,5";1.538;7\ng2;"2,25";12;1.400\ng3;"0,5";3;4\n'.replace(";", separator)
    assert rn.create(write_text_file(tmp_path, text, "a.csv"))["rna"].X.tolist() == [[1538, 12, 3], [7, 1400, 4]]


def test_lanes_are_selected_by_their_library(tmp_path):
    table = COUNTS.set_axis([f"{name}_L00{lane}" for name in "abc" for lane in (1, 2)], axis=1)
    with pytest.warns(rn.RegulonetWarning, match="'c_L001', 'c_L002'"):
        mdata = create_from(tmp_path, table, samples=pd.DataFrame({"sample": ["a", "b"]}))
    assert get_table(mdata)["b"].tolist() == (COUNTS["ctl3"] + COUNTS["trt1"]).tolist()
