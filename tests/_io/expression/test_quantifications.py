"""Merging the files that quantifiers write for each sample."""

import pandas as pd
import pytest

import regulonet as rn

EXPECTED = {"a": {"G1": 30, "G2": 400}, "b": {"G1": 60, "G2": 800}}
TRANSCRIPTS = [("ENST01.1", "G1", 10), ("ENST02.3", "G1", 20), ("ENST03.1", "G2", 400)]
GENES = [("", "G1", 30), ("", "G2", 400)]
# Tool -> path, header, row, records
FORMATS = {
    "Salmon": ("{}/quant.sf", "Name Length EffectiveLength TPM NumReads\n", "{0} 900 700.5 3.5 {2}.000", TRANSCRIPTS),
    "kallisto": (
        "{}/out/abundance.tsv",
        "target_id length eff_length est_counts tpm\n",
        "{0} 9 7 {2} 3.5",
        TRANSCRIPTS,
    ),
    "RSEM": ("{}.genes.results", "gene_id transcript_id(s) length expected_count TPM\n", "{1} t,u 9 {2} 3.5", GENES),
    "RSEM isoforms": (
        "{}.isoforms.results",
        "transcript_id gene_id expected_count TPM\n",
        "{0} {1} {2} 3",
        TRANSCRIPTS,
    ),
    "STAR unstranded": ("{}_ReadsPerGene.out.tab", "N_unmapped 5 5 5\nN_noFeature 1 999 9\n", "{1} {2} 15 14", GENES),
    "STAR forward": ("{}/ReadsPerGene.out.tab", "N_unmapped 5 5 5\n", "{1} 7 {2} 1", GENES),
    "STAR reverse": ("{}.ReadsPerGene.out.tab", "N_unmapped 5 5 5\n", "{1} 7 1 {2}", GENES),
    "HTSeq": ("{}.htseq.counts.txt", "", "{1} {2}", [*GENES, ("", "__too_low_aQual", 9)]),
    "featureCounts": ("{}_counts.txt", "Geneid Chr Start End Length x.bam\n", "{1} 1 5 9 5 {2}", GENES),
}
GTF = "".join(
    f'1\tx\t{{feature}}\t{start}\t{start + 50}\t.\t+\t.\tgene_id "{gene}"; transcript_id "{name[:-2]}";\n'
    for name, gene, start in TRANSCRIPTS
)


def write_quantifications(directory, tool):
    """Write the samples a and b. The rows of b are in reverse order, and have twice the counts."""
    template, header, row, records = FORMATS[tool]
    paths = [directory / template.format(sample) for sample in "ab"]
    for path, factor, step in zip(paths, (1, 2), (1, -1), strict=True):
        lines = [row.format(name, gene, count * factor) for name, gene, count in records]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text((header + "\n".join(lines[::step]) + "\n").replace(" ", "\t"))
    return paths


def get_counts(source, **options):
    return rn.create(source, **options)["rna"].to_df().to_dict("index")


@pytest.mark.parametrize("tool", FORMATS)
def test_directory_list_and_single_file_give_gene_counts(tmp_path, tool):
    paths = write_quantifications(tmp_path / "results", tool)
    (tmp_path / "results" / "samples.csv").write_text("sample\na\nb\n")
    annotation = tmp_path / "genes.gtf"
    annotation.write_text(GTF.format(feature="transcript"))
    assert get_counts(tmp_path / "results", annotation=annotation) == EXPECTED
    assert get_counts(paths, annotation=annotation) == EXPECTED
    assert list(get_counts(paths[0], annotation=annotation).values()) == [EXPECTED["a"]]


def test_transcripts_are_summed_by_exons_gene_map_or_gencode_names(tmp_path):
    paths = write_quantifications(tmp_path, "Salmon")
    (tmp_path / "genes.gtf").write_text(GTF.format(feature="exon"))
    assert get_counts(paths, annotation=tmp_path / "genes.gtf") == EXPECTED
    gene_map = pd.DataFrame([record[:2] for record in TRANSCRIPTS], columns=["TXNAME", "GENEID"])
    assert get_counts(paths, gene_map=gene_map) == EXPECTED
    assert list(get_counts(paths)["a"]) == [name for name, _, _ in TRANSCRIPTS]
    text = paths[0].read_text()
    for name, gene, _ in TRANSCRIPTS:
        text = text.replace(name, f"{name}|ENS{gene}|-|-|name|Sym{gene}|900|protein_coding|")
    paths[0].write_text(text)
    rna = rn.create({"first": paths[0]})["rna"]
    assert rna.to_df().to_dict("index") == {"first": {"ENSG1": 30, "ENSG2": 400}}
    assert rna.var["symbol"].tolist() == ["SymG1", "SymG2"]


def test_annotation_of_other_transcripts_raises(tmp_path):
    (tmp_path / "genes.gtf").write_text(GTF.format(feature="transcript").replace("ENST03", "ENST09"))
    with pytest.raises(rn.InputError, match=r"Only 2 of 3 transcripts.*'ENST03\.1'"):
        rn.create(write_quantifications(tmp_path, "Salmon"), annotation=tmp_path / "genes.gtf")


def test_files_with_different_rows_raise(tmp_path):
    paths = write_quantifications(tmp_path, "RSEM")
    paths[1].write_text(paths[1].read_text().replace("G2", "G3"))
    with pytest.raises(rn.InputError, match="differ in the rows 'G2', 'G3'"):
        rn.create(paths)


def test_directory_with_different_samples_for_two_tools_raises(tmp_path):
    write_quantifications(tmp_path, "Salmon")
    paths = write_quantifications(tmp_path, "RSEM")
    assert get_counts(tmp_path) == EXPECTED
    paths[1].unlink()
    with pytest.raises(rn.InputError, match=r"RSEM files.*Salmon files"):
        rn.create(tmp_path)
