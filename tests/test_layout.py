"""Rules of the layout that import-linter cannot express."""

import re

from tests.helpers.documentation import ROOT


def test_kernel_modules_do_not_import_the_container():
    sources = {path: path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py")}
    kernels = {path: text for path, text in sources.items() if re.search(r"^from (numba|.*\.jit) ", text, re.MULTILINE)}
    assert len(kernels) > 10
    container_import = re.compile(r"^(from|import) (mudata|regulonet\._container)", re.MULTILINE)
    assert [path.name for path, text in kernels.items() if container_import.search(text)] == []
