import hashlib
import os
import shutil
import subprocess
import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import matplotlib.pyplot as plt
import pooch
import pytest
from hypothesis import HealthCheck, settings


def hash_kernel_sources():
    sources = sorted(Path(__file__).parents[1].glob("src/**/*.py"))
    kernels = [text for text in map(Path.read_bytes, sources) if b"numba" in text or b"_utils.jit" in text]
    return hashlib.sha256(b"".join(kernels)).hexdigest()[:16]


# numba's cache ignores edits to a callee in another file, so it could serve a stale kernel.
os.environ.setdefault("NUMBA_CACHE_DIR", f"{tempfile.gettempdir()}/regulonet-kernels-{hash_kernel_sources()}")
if "REGULONET_TEST_DATA" in os.environ:
    os.environ["REGULONET_DATA_DIR"] = str(Path(os.environ["REGULONET_TEST_DATA"], "data", "resources").resolve())
matplotlib.use("agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def skip_unless_ci(reason):
    """Skip, except in CI, which must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    if "REGULONET_TEST_DATA" not in os.environ:
        skip_unless_ci("set REGULONET_TEST_DATA to the directory that contains data/ and golden/")
    return Path(os.environ["REGULONET_TEST_DATA"])


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def resources(data):
    """Return the filled cache of downloads. A test that uses a species or a named prior must request it."""
    return data / "resources"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local HTTP server, with the `url` and the `directory` of its root."""
    directory = tmp_path / "served"
    directory.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)) as http_server:
        threading.Thread(target=http_server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{http_server.server_port}/", directory=directory)
        http_server.shutdown()


@pytest.fixture(autouse=True)
def reject_remote_downloads(monkeypatch):
    download = pooch.HTTPDownloader.__call__

    def download_from_localhost(downloader, url, *args, **kwargs):
        assert url.startswith("http://127.0.0.1:"), f"Tests must not download {url}"
        return download(downloader, url, *args, **kwargs)

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", download_from_localhost)


@pytest.fixture(scope="session")
def golden(shared):
    return shared / "golden"


@pytest.fixture(scope="session")
def rscript():
    """Run R code in a directory, and return what it prints."""
    if not shutil.which("Rscript"):
        skip_unless_ci("R is not installed")

    def run_script(code, directory, packages=()):
        preamble = "".join(
            f"if (!suppressMessages(require({name}, quietly = TRUE))) quit(status = 77)\n" for name in packages
        )
        script = Path(directory) / "script.R"
        script.write_text(preamble + code)
        process = subprocess.run(["Rscript", script], cwd=directory, capture_output=True, text=True)
        if process.returncode == 77:
            skip_unless_ci(f"R lacks one of {packages}")
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_script


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
