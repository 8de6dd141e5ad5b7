"""The manual's examples run, and its generated parts are current."""

import io
import re
import shlex
from pathlib import Path

import pytest
from matplotlib.image import imsave

import rocstrata
from validation.builders import docs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, run, monkeypatch):
    # Figures are still drawn. Laying them out is slow, and the tests of the formats do that.
    blank = io.BytesIO()
    imsave(blank, [[0]], format="png")
    monkeypatch.setattr("rocstrata.report.figures.encode", lambda figure, format: blank.getvalue())
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = run(*arguments)
            assert (program, result.code) == ("rocstrata", "# exits 1" in line), result.err


def test_generated_parts_are_current():
    stale = [path.name for path, text in docs.texts().items() if path.read_text("utf-8") != text]
    assert not stale, "Run python -m validation.builders.docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in rocstrata.__all__ if not re.search(rf"\b{name}`", reference)] == []


def test_the_citation_has_this_version():
    assert f"version: {rocstrata.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
