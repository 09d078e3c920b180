import pandas as pd
import pytest

from regulonet._io.genomics import annotation
from regulonet._io.genomics.annotation import read_annotation
from regulonet._utils.exceptions import InputError, RegulonetWarning
from tests.helpers.text_files import write_text_file


def format_gff(*features):
    return "".join(
        f"chr1\tsrc\t{feature_type}\t{start}\t{end}\t.\t{strand}\t.\t{text}\n"
        for feature_type, start, end, strand, text in features
    )


FIRST_GENE = 'gene_id "G1"; havana_gene "O"; gene_name "Su(H)";'
SECOND_GENE = 'gene_id "G2"; gene_name "NA";'
EXONS = [
    ("exon", 101, 200, "+", FIRST_GENE + ' transcript_id "T1";'),
    ("exon", 401, 500, "+", FIRST_GENE + ' transcript_id "T1";'),
]
ANNOTATIONS = {
    "gencode.gtf.gz": format_gff(("gene", 101, 500, "+", FIRST_GENE), *EXONS, ("gene", 901, 990, "-", SECOND_GENE)),
    "transcripts.gtf": format_gff(
        ("transcript", 101, 300, "+", FIRST_GENE),
        ("transcript", 151, 500, "+", FIRST_GENE),
        ("transcript", 901, 990, "-", SECOND_GENE),
    ),
    "exons.txt": format_gff(*EXONS, ("exon", 901, 990, "-", SECOND_GENE)).replace("\n", "\r\n"),
    "ensembl.gff3": "##gff-version 3\n"
    + format_gff(
        ("gene", 101, 500, "+", "ID=gene:G1;Name=Su%28H%29;description=a gene of flies"),
        ("mRNA", 101, 500, "+", "ID=transcript:T1;Parent=gene:G1"),
        ("ncRNA_gene", 901, 990, "-", "ID=gene:G2;Name=NA"),
    )
    + "##FASTA\n>chr1\nACGT\n",
    "genes.csv": "gene_id,symbol,chr,start,end,strand\nG2,NA,chr1,900,990,-1\nG1,Su(H),chr1,100,500,1\n",
}


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_genes_are_independent_of_file_format(tmp_path, monkeypatch, name):
    monkeypatch.setattr(annotation, "BLOCK_CHARACTERS", 90)
    genes = read_annotation(write_text_file(tmp_path, ANNOTATIONS[name], name)).genes
    assert genes[["name", "symbol", "chrom", "start", "end", "strand"]].to_numpy().tolist() == [
        ["G1", "Su(H)", "chr1", 100, 500, "+"],
        ["G2", "NA", "chr1", 900, 990, "-"],
    ]


def test_annotation_has_build_lengths_and_introns(tmp_path):
    header = "#!genome-build GRCm39\n##sequence-region chr1 1 5000\n"
    result = read_annotation(write_text_file(tmp_path, header + ANNOTATIONS["gencode.gtf.gz"], "genes.gtf"))
    assert (result.build, result.lengths) == ("mm39", {"chr1": 5000})
    assert result.introns.to_numpy().tolist() == [["chr1", 200, 400, "+"]]


@pytest.mark.parametrize("text", ["", "##gff-version 3\n", "no annotation\n"])
def test_empty_annotation_raises(tmp_path, text):
    with pytest.raises(InputError, match="no genes"):
        read_annotation(write_text_file(tmp_path, text, "genes.gtf"))


def test_unstranded_genes_warn(tmp_path):
    with pytest.warns(RegulonetWarning, match="no strand"):
        read_annotation(write_text_file(tmp_path, "chr1\t1\t9\tA\n", "genes.bed"))


def test_yeast_gff3_equals_gtf(data):
    gff, gtf = (read_annotation(data / "yeast" / name).genes for name in ("annotation_SGD_R64.gff3.gz", "genes.gtf.gz"))
    columns = ["name", "symbol", "chrom", "start", "end", "strand"]
    assert gff[gff["biotype"] == ""][columns].to_numpy().tolist() == gtf[columns].to_numpy().tolist()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("name", ANNOTATIONS)
def test_annotation_is_independent_of_encoding(tmp_path, name, encoding):
    text = "#!genome-build GRCm39\n" + ANNOTATIONS[name].replace("Su", "Sü")
    expected = read_annotation(write_text_file(tmp_path, text, name))
    actual = read_annotation(write_text_file(tmp_path, text, name, encoding))
    pd.testing.assert_frame_equal(actual.genes, expected.genes)
    pd.testing.assert_frame_equal(actual.introns, expected.introns)
    assert actual.genes["symbol"][0] == "Sü(H)"
    assert actual.build == "mm39"


def test_last_line_needs_no_line_feed(tmp_path):
    text = format_gff(("gene", 101, 500, "+", FIRST_GENE), *EXONS).rstrip()
    assert len(read_annotation(write_text_file(tmp_path, text, "genes.gtf")).introns) == 1
    text = format_gff(("gene", 101, 500, "+", "ID=G1")).rstrip()
    assert read_annotation(write_text_file(tmp_path, text, "genes.gff3")).genes["name"].tolist() == ["G1"]


def test_genes_are_read_from_workbook(tmp_path):
    path = tmp_path / "genes_mm10.xlsx"
    pd.DataFrame({"gene": ["G1"], "chr": "chr1", "start": 100, "end": 500, "strand": "+"}).to_excel(path, index=False)
    result = read_annotation(path)
    assert result.genes["name"].tolist() == ["G1"]
    assert result.build == "mm10"


@pytest.mark.parametrize("feature", ["transcript", "exon"])
def test_distant_copies_of_gene_are_separate_loci(tmp_path, feature):
    rows = [("a", 1001, 2000), ("b", 1501, 3000), ("a_2", 900_001, 901_000)]
    text = "".join(
        f'1\tx\t{feature}\t{start}\t{end}\t.\t+\t.\tgene_id "G"; transcript_id "{name}";\n' for name, start, end in rows
    )
    (tmp_path / "genes.gtf").write_text(text)
    annotation = read_annotation(tmp_path / "genes.gtf")
    assert annotation.genes[["start", "end"]].to_numpy().tolist() == [[1000, 3000]]
    assert annotation.copies[["start", "end"]].to_numpy().tolist() == [[900_000, 901_000]]


def test_coding_sequences_without_parent_are_genes(tmp_path):
    text = "c\tx\tCDS\t1\t90\t.\t+\t0\tID=L1;gene=lexA;locus_tag=L1\n"
    text += "c\tx\ttRNA\t101\t170\t.\t+\t.\tID=L2;locus_tag=L2\n"
    (tmp_path / "genes.gff").write_text(text)
    genes = read_annotation(tmp_path / "genes.gff").genes
    assert genes[["name", "symbol"]].to_numpy().tolist() == [["L1", "lexA"], ["L2", "L2"]]
