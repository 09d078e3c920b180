import pandas as pd
import pytest

from regulonet._io.genomics.gwas import parse_mapped_genes, parse_snp_positions, read_associations
from regulonet._utils.exceptions import InputError

# Synthetic associations in each format.
HEADER = (
    "Study\tDisease/Trait\tChr_id\tChr_pos\tMapped_gene\t"
    "Upstream_gene_distance\tDownstream_gene_distance\tSNPs\tp-Value"
)
CATALOG_2012 = f"""{HEADER}
One\tAsthma \t1\t100\tNKX2-1\t\t\trs1\t1E-10
Two\tasthma\t23\t200\tAAA - BBB\t   52.5\t  3.25\trs2\t2E-6
Three\tHeight\t2\t300\tCCC - DDD\t1200.1\t1500\trs3\t1E-9
Four\tHeight\t3\t400\tEEE;NA\t\t\trs4\t1E-600
Five\tGout\t\t\t - \t\t\tNR\tNS
"""
CATALOG_CURRENT = f"""{HEADER.upper()}
"One\tAsthma\t1\t100\tNKX2-1\t\t\trs1\t1E-10
Two\tAsthma\tX\t200\tAAA - BBB\t52500\t3250\trs2\t2E-6
Three"\tHeight\t2\t300\tCCC - DDD\t1200100\t1500000\trs3\t1E-9
Four\tHeight\t3\t400\tEEE, NA\t\t\trs4\t1E-600
Five\tGout\t\t\t\t\t\tNR\t
"""


@pytest.mark.parametrize(
    "text",
    [CATALOG_2012, CATALOG_CURRENT, CATALOG_2012.replace("\t", ",").replace("\n", "\r\n")],
    ids=["2012", "current", "csv"],
)
def test_genes_and_positions_are_independent_of_format(text, tmp_path):
    (path := tmp_path / "catalog.tsv").write_text(text, newline="")
    table = read_associations(path)
    assert table["phenotype"].tolist() == ["Asthma", "Asthma", "Height", "Height", "Gout"]
    assert list(parse_mapped_genes(table).items()) == [(0, "NKX2-1"), (1, "BBB"), (3, "EEE"), (3, "NA")]
    assert parse_snp_positions(table).to_numpy().tolist()[:2] == [[0, "1", 99, 100], [1, "X", 199, 200]]
    assert read_associations(path, 5e-8)["snp"].tolist() == ["rs1", "rs3", "rs4"]


def test_haplotypes_and_interactions_are_split_into_snps():
    columns = {"CHR_ID": ["6;6", "1 x 2"], "CHR_POS": ["10;20", "30 x 40"], "MAPPED_GENE": ["A; B", "C x D"]}
    table = read_associations(pd.DataFrame({"DISEASE/TRAIT": "Gout"} | columns))
    assert parse_mapped_genes(table).tolist() == ["A", "B", "C", "D"]
    assert parse_snp_positions(table)["end"].tolist() == [10, 20, 30, 40]


def test_quoted_line_breaks_and_en_dashes_are_parsed(tmp_path):
    (path := tmp_path / "catalog.tsv").write_text(CATALOG_2012.replace("Two", '"T\nwo"').replace(" - ", " – "), "utf-8")
    assert parse_mapped_genes(read_associations(path)).tolist() == ["NKX2-1", "BBB", "EEE", "NA"]


def test_empty_or_unrelated_table_raises(tmp_path):
    (path := tmp_path / "catalog.tsv").write_text(HEADER)
    with pytest.raises(InputError, match="no associations"):
        read_associations(path)
    with pytest.raises(InputError, match=r"DISEASE/TRAIT.*It has 'a', 'b'"):
        read_associations(pd.DataFrame({"a": [1], "b": [2]}))
