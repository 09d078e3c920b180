import pytest

import regulonet as rn
from regulonet.datasets import _bsubtilis


@pytest.fixture
def server_directory(server, monkeypatch):
    """The root of a local HTTP server that mocks the repository."""
    monkeypatch.setattr(_bsubtilis, "BASE_URL", server.url)
    return server.directory


def test_files_are_downloaded_once_and_loaded(data, server_directory, tmp_path):
    for name in _bsubtilis.CHECKSUMS:
        (server_directory / name).symlink_to(data / "bsubtilis/upstream" / name)
    mdata = rn.datasets.bsubtilis(tmp_path / "cache")
    assert mdata["rna"].shape == (266, 4218)
    assert "prevCol" in mdata["rna"].obs
    assert rn.get.prior(mdata, "gold")["source"].nunique() == 154
    server_directory.rename(tmp_path / "offline")
    assert rn.datasets.bsubtilis(tmp_path / "cache")["rna"].shape == (266, 4218)


@pytest.mark.parametrize("content", [None, "corrupt"])
def test_failed_or_corrupt_download_leaves_no_file(server_directory, tmp_path, content):
    if content:
        (server_directory / "expression.tsv.gz").write_text(content)
    with pytest.raises(rn.InputError, match="could not be downloaded"):
        rn.datasets.bsubtilis(tmp_path / "cache")
    assert not list((tmp_path / "cache").glob("*"))


def test_existing_file_with_wrong_checksum_is_preserved(server_directory, tmp_path):
    (tmp_path / "expression.tsv.gz").write_text("user data")
    with pytest.raises(rn.InputError, match="checksum of the published file"):
        rn.datasets.bsubtilis(tmp_path)
    assert (tmp_path / "expression.tsv.gz").read_text() == "user data"
