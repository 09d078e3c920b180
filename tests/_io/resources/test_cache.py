import hashlib
import logging
from dataclasses import replace

import pandas as pd
import pytest

import regulonet as rn
from regulonet._io.resources.cache import REGISTRY, fetch_resource
from regulonet._io.resources.priors import DEFAULT_PRIOR, load_named_prior

FILE_NAME = "collectri_human.csv"
CONTENT = b"source,target,weight,PMID\nTF1,GENE1,-1,10000001;10000002\n"


@pytest.fixture
def cache_path(server, tmp_path, monkeypatch):
    """The path of a resource in an empty cache, whose URL is on the local server."""
    resource = replace(REGISTRY[FILE_NAME], url=server.url + FILE_NAME, sha256=hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(REGISTRY, FILE_NAME, resource)
    monkeypatch.setenv("REGULONET_DATA_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / FILE_NAME


def test_resource_is_downloaded_once_with_progress_and_credit(server, cache_path, capsys, caplog):
    (server.directory / FILE_NAME).write_bytes(CONTENT)
    with caplog.at_level(logging.INFO, "regulonet"):
        edges = load_named_prior(DEFAULT_PRIOR, "human")
    assert edges.to_numpy().tolist() == [["TF1", "GENE1", -1, 2]]
    assert "100%" in capsys.readouterr().err
    assert "Müller-Dott" in caplog.text and "Licence" in caplog.text and "academic" not in caplog.text
    (server.directory / FILE_NAME).unlink()
    assert fetch_resource(FILE_NAME) == cache_path
    assert list(cache_path.parent.iterdir()) == [cache_path]


@pytest.mark.parametrize("content", [None, b"truncated"])
def test_failed_download_names_url_and_path(server, cache_path, content):
    if content:
        (server.directory / FILE_NAME).write_bytes(content)
    with pytest.raises(rn.InputError, match="REGULONET_DATA_DIR") as error:
        fetch_resource(FILE_NAME)
    assert server.url + FILE_NAME in str(error.value) and str(cache_path) in str(error.value)
    assert not list(cache_path.parent.glob("*"))


def test_cache_directory_that_cannot_be_created_raises(cache_path):
    cache_path.parent.write_text("a file")
    with pytest.raises(rn.InputError, match="writable"):
        fetch_resource(FILE_NAME)


def test_cached_file_with_wrong_checksum_is_preserved(cache_path):
    cache_path.parent.mkdir()
    cache_path.write_text("edited")
    with pytest.raises(rn.InputError, match="checksum"):
        fetch_resource(FILE_NAME)
    assert cache_path.read_text() == "edited"


def test_registry_matches_pinned_files(resources):
    expected = pd.read_csv(resources / "registry.tsv", sep="\t", index_col="file")
    for file_name, resource in REGISTRY.items():
        assert [resource.url, resource.sha256] == expected.loc[file_name].tolist()
        assert fetch_resource(file_name).samefile(resources / file_name)
