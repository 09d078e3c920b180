import pandas as pd
import pytest

from regulonet import InputError
from regulonet._io.tables.reader import infer_column_types, read_names, read_table


@pytest.mark.parametrize(
    "text",
    [
        "Stat3\nNA\nSu(H)",
        "Stat3 \nNA \nSu(H) \n\nStat3 \n",
        "TF\nStat3\nNA\nSu(H)\n",
        "tf,\nStat3,\nNA,\nSu(H),\n",
        "My list of TFs\n\ngene\nStat3\nNA\nSu(H)\n",
        "# TFs\nStat3\n#Maf\nNA\nSu(H)\n",
        '"","x"\n"1","Stat3"\n"2","NA"\n"3","Su(H)"\n',
        "Stat3, NA, Su(H)\n",
        "symbol\tfamily\nStat3\tSTAT\nNA\t\nSu(H)\tCSL\n",
    ],
)
def test_names_are_read_from_file(tmp_path, text):
    (tmp_path / "names").write_text(text)
    assert list(read_names(tmp_path / "names")) == ["Stat3", "NA", "Su(H)"]


def test_names_are_read_from_collection():
    assert list(read_names({"b", "a"})) == list(read_names(pd.Series(["a", "b", "a"]))) == ["a", "b"]


def test_header_without_names_raises(tmp_path):
    (tmp_path / "names").write_text("gene\n")
    with pytest.raises(InputError, match="no names"):
        read_names(tmp_path / "names")


def test_unsupported_source_type_raises():
    with pytest.raises(InputError, match="not list"):
        read_table([1, 2])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (["1", "2"], [1, 2]),
        (["0,5", "2"], [0.5, 2]),
        (["01", "02"], ["01", "02"]),
        (["13.01.2024", "14.02.2024"], ["13.01.2024", "14.02.2024"]),
        (["None", "LPS"], ["None", "LPS"]),
        (["1", "2", "3", "4", "ca. 5"], ["1", "2", "3", "4", "ca. 5"]),
    ],
)
def test_only_numeric_columns_are_converted(fields, expected):
    assert infer_column_types(pd.DataFrame({"column": fields}), "the sample table")["column"].tolist() == expected
