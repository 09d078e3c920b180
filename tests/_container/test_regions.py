"""Peaks, annotations and genome build checks."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData

import regulonet as rn
from regulonet._container.annotation import (
    compute_median_intergenic_gap,
    get_default_promoters,
    get_gene_coordinates,
    get_promoters,
    is_compact_genome,
)
from regulonet._container.genes import get_gene_symbols, match_genes
from regulonet._container.genome_build import check_builds
from regulonet._container.peak_samples import pair_rna_and_peak_samples
from regulonet._container.peaks import get_peak_table
from regulonet._io.genomics.bed import read_intervals
from regulonet._io.genomics.fasta import Genome, open_genome
from regulonet._utils.exceptions import InputError
from tests.helpers.toy_locus import GENES, LENGTH, make_expression, make_genome, make_intervals, make_locus_study


def test_overlapping_adjacent_unsorted_and_duplicate_peaks_merge():
    mdata = make_locus_study({"a": make_intervals([9000, 100, 100, 300]), "b": make_intervals([700, 5000], chrom="1")})
    assert get_peak_table(mdata)["name"].tolist() == ["chr1:100-1100", "chr1:5000-5400", "chr1:9000-9400"]
    assert mdata["atac"].X.toarray().tolist() == [[1, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "chrom\tstart\tend\ta1\tb1\nchr1\t0\t50\t3\t4\nchr1\t40\t90\t5\t6\n",
        "a1,b1\nchr1:0-50,3,4\nchr1:40-90,5,6\nchr1:40-90,5,6\n",
        "sample\tchr1-0-50\tchr1-40-90\na1\t3\t5\nb1\t4\t6\n",
        "# featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta1\tb1\n"
        "p\tchr1\t1\t50\t+\t50\t3\t4\nq\tchr1\t41\t90\t+\t50\t5\t6\n",
    ],
)
def test_count_table_layouts_give_equal_counts(tmp_path, text):
    (tmp_path / "counts.txt").write_text(text)
    counts = make_locus_study(tmp_path / "counts.txt")["atac"].to_df()
    assert counts.to_dict() == {"chr1:0-50": {"a1": 3, "b1": 4}, "chr1:40-90": {"a1": 5, "b1": 6}}


def test_peak_caller_statistics_are_not_read_as_samples(data):
    assert list(make_locus_study(data / "reference" / "GM12878_CTCF_peaks_hg38.txt")["atac"].obs_names) == [
        "GM12878_CTCF_peaks_hg38"
    ]


def test_coordinates_are_read_from_names_and_columns_of_plain_mudata():
    atac = AnnData(pd.DataFrame([[1.0, 0.0]], index=["x"], columns=["chr1-5-10", "chrUn_GL000220v1:1-9"]))
    rna = AnnData(make_expression(), var=GENES.set_index("name").rename(columns={"chrom": "Chromosome"}))
    mdata = MuData({"rna": rna, "atac": atac})
    assert get_peak_table(mdata).to_numpy()[:, :3].tolist() == [["chr1", 5, 10], ["chrUn_GL000220v1", 1, 9]]
    assert get_gene_coordinates(mdata)[GENES.columns].to_numpy().tolist() == GENES.to_numpy().tolist()


def test_peaks_are_split_from_10x_matrix():
    var = pd.DataFrame({"feature_types": ["Gene Expression", "Peaks"]}, index=["Tfa", "chr1:5-10"])
    assert list(make_locus_study(AnnData(np.ones((2, 2)), var=var))["atac"].var_names) == ["chr1:5-10"]


def test_annotation_maps_ids_and_symbols_in_both_directions():
    genes = GENES.rename(columns={"name": "symbol"}).assign(gene_id=[f"ENSG0000000000{n}.4" for n in range(5)])
    by_id = rn.create(make_expression().set_axis([f"ENSG0000000000{n}" for n in range(5)], axis=1), annotation=genes)
    assert get_gene_symbols(by_id).tolist() == GENES["name"].tolist()
    assert match_genes(rn.create(make_expression(), annotation=genes), ["ENSG00000000001"]).tolist() == ["Tfb"]
    with pytest.raises(InputError, match=r"Only 0 of.*'Tfa'.*'ENSG00000000000'"):
        rn.create(by_id["rna"].to_df(), annotation=GENES)


def test_promoters_respect_strand_without_expression():
    mdata = rn.create(annotation=GENES)
    assert mdata["rna"].shape == (0, 5)
    assert get_promoters(mdata, 30_000, 200).to_numpy()[:2].tolist() == [
        ["chr1", 0, 20_200, "Tfa"],
        ["chr1", 89_800, 120_000, "Tfb"],
    ]


def test_intergenic_gap_uses_whole_annotation(data):
    expression = make_expression().set_axis(["GAL4", "ZAP1", "MSN2", "ABF1", "RAP1"], axis=1)
    mdata = rn.create(expression, annotation=data / "yeast" / "genes.gtf.gz")
    assert (compute_median_intergenic_gap(mdata), is_compact_genome(mdata)) == (356, True)
    assert set(get_default_promoters(mdata).eval("end - start")) == {712}
    assert not is_compact_genome(rn.create(annotation=data / "human_chr20_hg19" / "refseq_transcripts.bed.gz"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["a1_peaks", "B2.H3K27ac", "a11"], {"a1": "a1_peaks", "b2": "B2.H3K27ac"}),
        (["E14_liver", "heart"], {"a1": "E14_liver", "a2": "E14_liver"}),
        (["liver_rep2", "cd4_cd8_rep1"], {"a2": "liver_rep2", "b1": "cd4_cd8_rep1"}),
        (["ENCFF1", "ENCFF2"], {"a1": "ENCFF2", "a2": "ENCFF2", "b1": "ENCFF1"}),
    ],
)
def test_peak_files_are_paired_with_rna_samples(files, expected):
    mdata = make_locus_study({name: make_intervals([100]) for name in files})
    mdata["rna"].obs["replicate"] = ["rep1", "rep2", "rep1", "rep2"]
    mdata["rna"].obs["peaks"] = ["calls/ENCFF2.bed.gz", "ENCFF2.bed", "ENCFF1", None]
    assert dict(pair_rna_and_peak_samples(mdata).to_numpy()) == expected


def test_conflicting_declared_builds_raise(tmp_path):
    (tmp_path / "peaks.bed").write_text("track db=mm10\nchr1\t100\t200\n")
    mdata = make_locus_study(tmp_path / "peaks.bed")
    check_builds(mdata, Genome(pd.Series({"1": 195_471_971}), None))
    with pytest.raises(InputError, match=r"peaks\.bed is mm10 and the genome is mm39.*check_build=False"):
        check_builds(mdata, Genome(pd.Series({"1": 195_154_279}), None))


def test_out_of_bounds_peaks_raise_but_unknown_scaffolds_do_not():
    check_builds(
        make_locus_study(pd.concat([make_intervals([100, LENGTH - 10]), make_intervals([9**9], chrom="scaffold")])),
        open_genome(make_genome()),
    )
    with pytest.raises(InputError, match="past the end"):
        check_builds(make_locus_study(make_intervals([*range(0, LENGTH + 9000, 1000)])), open_genome(make_genome()))


def test_splice_sites_detect_small_coordinate_shift(data):
    mdata = rn.create(annotation=data / "yeast" / "annotation_SGD_R64.gff3.gz")
    yeast = open_genome(data / "yeast" / "genome_R64.fa.gz")
    check_builds(mdata, yeast)
    with pytest.raises(InputError, match="introns have GT-AG splice sites"):
        check_builds(mdata, Genome(yeast.lengths, lambda chrom, start, end: yeast.read(chrom, start + 7, end + 7)))


@pytest.mark.parametrize("name", ["K562_DNase.narrowPeak.gz", "GM12878_H3K27ac.broadPeak"])
def test_peaks_without_tss_enrichment_raise(data, name):
    directory = data / "human_chr20_hg19"
    peaks = read_intervals(directory / name)
    check_builds(rn.create(annotation=directory / "genes.gtf", peaks=peaks))
    shifted = rn.create(
        annotation=directory / "genes.gtf", peaks=peaks.eval("start = start + 70000\nend = end + 70000")
    )
    with pytest.raises(InputError, match="expected by chance"):
        rn.pp.link_peaks(shifted)
    rn.pp.link_peaks(shifted, check_build=False)
