import pytest

from tests.helpers.documentation import get_page_name, list_python_pages, run_python
from tests.helpers.r_packages import skip_without_r_packages


@pytest.mark.parametrize("page", list_python_pages(calling_r=True), ids=get_page_name)
def test_python_blocks_that_call_r_run(page, tmp_path, monkeypatch):
    skip_without_r_packages("DESeq2")
    monkeypatch.chdir(tmp_path)
    try:
        run_python(page)
    except ImportError:
        # The blocks before the first that needs it have run.
        skip_without_r_packages("clusterProfiler", required_in_ci=False)
        raise
