import gzip

import pandas as pd
import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.functional_sites import make_gene_container

GENES = ["Stat3", "NA", "007", "Su(H)", "Rorc"]
SETS = {"GO:1": {"Stat3", "NA", "007"}, "GO:2": {"Su(H)", "Stat3"}}
PAIRS = [(term, gene) for term, genes in SETS.items() for gene in sorted(genes)]

OBO = """format-version: 1.2

[Term]
id: GO:0
name: root
namespace: biological_process

[Term]
id: GO:1
name: middle
namespace: biological_process
is_a: GO:0 ! root

[Term]
id: GO:2
name: part
namespace: biological_process
alt_id: GO:20
relationship: part_of GO:1 ! middle

[Term]
id: GO:3
name: regulation
namespace: biological_process
is_a: GO:0
relationship: regulates GO:1

[Term]
id: GO:4
name: binding
namespace: molecular_function

[Term]
id: GO:5
name: obsolete middle
is_obsolete: true
replaced_by: GO:1
"""


def format_pairs(template):
    return "".join(template.format(term=term, gene=gene) + "\n" for term, gene in PAIRS)


def format_gaf_line(gene, term, qualifier="", aspect="P", synonyms=""):
    return f"DB\tid-{gene}\t{gene}\t{qualifier}\t{term}\tref\tIDA\t\t{aspect}\t5' \"end\t{synonyms}\tprotein\n"


def import_sets(source, **options):
    """Return the stored sets as a dict, and their descriptions."""
    mdata = make_gene_container(GENES)
    rn.pp.add_gene_sets(mdata, source, **options)
    entry = mdata.uns["gene_sets"]["gene_sets"]
    sets = entry["members"].astype(object).groupby("term")["gene"].agg(set).to_dict()
    return sets, list(entry["terms"]["description"])


FILES = {
    "sets.gmt": "GO:1\thttp://link\tStat3\tNA\t007\t\nGO:2\t\tSu(H)\tSTAT3\tStat3\tUnmeasured\n",
    "labelled.tsv": "term\tgene\n" + format_pairs("{term}\t{gene}"),
    "reversed.csv": format_pairs("{gene},{term}"),
    "from_r.csv": '"","orf","go_id"\n'
    + "".join(f'"{row}","{gene}","{term}"\n' for row, (term, gene) in enumerate(PAIRS, 1)),
    "titled.csv": "\ufeffMy sets\r\n\r\nTerm;Gene\r\n" + format_pairs("{term};{gene}\r"),
    "lists.tsv": "term\tgenes\nGO:1\tStat3, NA, 007\nGO:2\tSu(H),Stat3\n",
    "pipe_delimited.txt": "GO:1 GO:1 Stat3|NA|007\nGO:2 GO:2 Su(H)|Stat3\n",
    "annotations.txt": "!gaf-version: 2.2\n"
    + "".join(format_gaf_line(gene, term) for term, gene in PAIRS if gene != "007")
    + format_gaf_line("Bond", "GO:1", synonyms="Stat3|007")
    + format_gaf_line("Rorc", "GO:1", qualifier="NOT|involved_in")
    + format_gaf_line("Rorc", "GO:4", aspect="F"),
}


@pytest.mark.parametrize("name", FILES)
def test_all_file_formats_yield_same_sets(tmp_path, name):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(FILES[name].encode()))
    assert import_sets(tmp_path / f"{name}.gz") == (SETS, ["GO:1", "GO:2"])


def test_dicts_data_frames_and_workbooks_are_accepted(tmp_path):
    table = pd.DataFrame(PAIRS, columns=["a", "b"])
    table.set_axis(["term", "gene"], axis=1).to_excel(tmp_path / "sets.xlsx", index=False)
    for source in (SETS, table, tmp_path / "sets.xlsx"):
        assert import_sets(source)[0] == SETS
    assert import_sets(pd.DataFrame({"a": ["Rorc", "NA"], "b": "plain name"}))[0] == {"plain name": {"Rorc", "NA"}}


def test_gmt_is_detected_from_content(tmp_path):
    line = "\t".join(GENES * 3)
    (tmp_path / "sets.txt").write_text(f"one\tfirst\t{line}\ntwo\tsecond\t{line}\n")
    assert import_sets(tmp_path / "sets.txt") == ({"one": set(GENES), "two": set(GENES)}, ["first", "second"])


def test_descriptions_are_stored(tmp_path):
    (tmp_path / "sets.gmt").write_text("one\tfirst set\tRorc\n")
    (tmp_path / "sets.txt").write_text("one first set Rorc|NA\ntwo second Rorc\nup third NA|007\n")
    assert import_sets(tmp_path / "sets.gmt")[1] == ["first set"]
    assert import_sets(tmp_path / "sets.txt")[1] == ["first set", "second", "third"]


def test_annotations_propagate_only_along_is_a_and_part_of(tmp_path):
    (tmp_path / "go.obo").write_text(OBO)
    direct = {"GO:20": ["Stat3"], "GO:5": ["NA"], "GO:3": ["Rorc"], "GO:4": ["007"], "GO:99": ["007"]}

    def import_with_ontology(**options):
        return import_sets(direct, ontology=tmp_path / "go.obo", **options)

    sets = {"GO:0": {"Stat3", "NA", "Rorc"}, "GO:1": {"Stat3", "NA"}, "GO:2": {"Stat3"}, "GO:3": {"Rorc"}}
    assert import_with_ontology() == (sets, ["root", "middle", "part", "regulation"])
    assert import_with_ontology(namespace="molecular_function")[1] == ["binding"]
    assert len(import_with_ontology(namespace=None)[1]) == 5
    levels = [import_with_ontology(most_informative=level)[1] for level in (1, 2, 3)]
    assert levels == [["part", "regulation"], ["middle"], ["root"]]
    with pytest.raises(InputError, match="no term of 4 or more genes"):
        import_with_ontology(most_informative=4)
    with pytest.raises(InputError, match="is in the ontology"):
        import_sets({"pathway": ["Rorc"]}, ontology=tmp_path / "go.obo")


def test_real_annotation_files_are_read(data):
    mdata = rn.create(annotation=data / "yeast/genes.gtf.gz")
    for file, gene in [("yeast/go_slim_mapping.tab.gz", "YAL003W"), ("reference/goa_yeast_sample.gaf", "YAL019W-A")]:
        rn.pp.add_gene_sets(mdata, data / file)
        members = mdata.uns["gene_sets"]["gene_sets"]["members"]
        assert gene in set(members["gene"])
        assert "GO:0008150" in set(members["term"])
        assert "GO:0003674" not in set(members["term"])


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("sets.tsv", "", {}, "empty"),
        ("sets.tsv", "Stat3\nRorc\n", {}, "column of terms and one of genes"),
        ("sets.gmt", "one two Stat3\n", {}, "no tabs"),
        ("sets.gaf", "one\ttwo\n", {}, "not a GAF"),
        ("sets.gmt", "one\t\tENSG01\n", {}, "It has 'ENSG01'; the expression data has 'Stat3'"),
        ("sets.gmt", "one\t\tRorc\n", {"most_informative": 5}, "requires an ontology"),
        ("sets.gmt", "one\t\tRorc\n", {"ontology": "sets.gmt"}, "not an OBO"),
    ],
)
def test_invalid_input_raises(tmp_path, monkeypatch, name, text, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        import_sets(name, **options)
