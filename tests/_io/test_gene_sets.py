import pandas as pd

from regulonet._io.gene_sets import read_gene_sets


def test_lists_of_accessions_are_split_and_term_names_are_not():
    table = pd.DataFrame({"gene": ["a", "b"], "term": ["GO:0000001;GO:0000002", "GO:0000002"]})
    assert read_gene_sets(table).pairs["term"].tolist() == ["GO:0000001", "GO:0000002", "GO:0000002"]
    names = ["transcription, DNA-templated", "growth"]
    assert read_gene_sets(table.assign(term=names)).pairs["term"].tolist() == names


def test_negated_rows_are_excluded():
    table = pd.DataFrame({"GeneID": ["1", "2"], "GO_ID": "GO:0000001", "Qualifier": ["NOT involved_in", "involved_in"]})
    assert read_gene_sets(table).pairs["gene"].tolist() == ["2"]
