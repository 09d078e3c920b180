"""The code samples of the README and the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("docs/*/*.md")),
]


def extract_blocks(page, language):
    """List the page's fenced blocks, each padded so that its line numbers are the page's."""
    text = page.read_text(encoding="utf-8")
    matches = re.finditer(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in matches]


def list_python_pages(*, calling_r):
    code = {page: "".join(extract_blocks(page, "python")) for page in PAGES}
    return [page for page in PAGES if code[page] and ("rn.r." in code[page]) == calling_r]


def run_python(page):
    namespace = {"__name__": "__main__"}
    for block in extract_blocks(page, "python"):
        exec(compile(block, page, "exec"), namespace)


def get_page_name(page):
    return page.relative_to(ROOT).as_posix()
