"""The imports run one way, as docs/contributing.md says, and the docs hold together."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = ["oracle", "xchdm", "multiclass", "data", "plots", "experiments", "cli"]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_none_of_the_later_ones(package):
    barred = PACKAGES[PACKAGES.index(package) + 1 :] + ["oracle"] * (package == "xchdm")
    code = "".join(f.read_text("utf-8") for f in (ROOT / "src/xvmqp" / package).rglob("*.py"))
    imported = re.findall(r"(?:from|import) xvmqp(?:\.| import )(\w+)", code)
    assert imported and not set(imported) & set(barred)


def test_a_fit_loads_neither_cvxpy_nor_matplotlib():
    code = "from xvmqp import *; XVMClassifier().fit([[0], [1]], [0, 1])"
    code += "; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numba" in loaded and not {"cvxpy", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]


@pytest.mark.parametrize("name", ["README.md", "docs/api.md", "docs/figures.md"])
def test_the_code_on_a_page_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
