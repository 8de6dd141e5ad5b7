"""The manual's examples run and print what it shows, and its generated parts are current."""

import re
from itertools import pairwise

import pytest
from docx import Document

import rocstrata
from rocstrata.examples import CREDITS, example_file
from tests import quotes
from tests.manual import PAGES, ROOT, blocks, run_blocks, run_line
from validation.builders import docs, tutorials

# Commands that a page gives in its text. They run after its blocks.
IN_THE_TEXT = {
    "diagnosis.md": ["rocstrata compare patients.csv --where split=test --threshold 0.3"]
}
SHOWN_TABLE = re.compile(r"^<!-- table -->.*?^<!-- end -->", re.DOTALL | re.MULTILINE)
CODE = re.compile(r"```.*?```|`[^`]*`", re.DOTALL)
CSV = re.compile(r"```csv\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r"[<>−]?\d+(?:[.,]\d+)*")
# Settings are round, as 0.05 and 95% are. Results have three decimals, or one as a percentage.
RESULT = re.compile(r"(?<![\d.])\d+\.\d{3,}|\d+\.\d%")
LEVELS = {"0.025"}


def shown_rows(text):
    """The rows of numbers in the tables that a page shows as output."""
    for table in SHOWN_TABLE.findall(text):
        _header, _rule, *rows = (line for line in table.splitlines() if line.startswith("|"))
        yield from (row for row in rows if NUMBER.search(row))


def is_printed(row, printed):
    """Whether a line starts with the row's first word, and ends with its numbers.

    The rest of the label may have been wrapped to the next line, and a wide table may be
    continued below.
    """
    label, cells = row.strip("| ").split("|", 1)
    numbers = NUMBER.findall(cells)
    lines = [line for line in printed.splitlines() if line.lstrip().startswith(label.split()[0])]
    lines += [f"{start} {rest}" for start, rest in pairwise(lines)]
    return any(NUMBER.findall(line)[-len(numbers) :] == numbers for line in lines)


def prose(text):
    return " ".join(CODE.sub("", SHOWN_TABLE.sub("", text)).split())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run_and_print_what_the_page_says(page, run, blank_figures):
    def run_and_print(command, *arguments, stdin):
        """A report that goes to a file is printed only on request."""
        if command in ("compare", "readers", "added-value", "soft") and "--out" in arguments:
            arguments = (*arguments, "--format", "text")
        return run(command, *arguments, stdin=stdin)

    text = page.read_text("utf-8")
    printed = run_blocks(text, run_and_print)
    for line in IN_THE_TEXT.get(page.name, []):
        printed += run_line(line, run)

    assert [row for row in shown_rows(text) if not is_printed(row, printed)] == []

    phrases = list(quotes.BY_PAGE[page.name]()) if page.name in quotes.BY_PAGE else []
    outdated = [phrase for phrase in phrases if phrase not in prose(text)]
    assert outdated == [], "The page must say this. If it was reworded, edit tests/quotes.py"

    known = {*RESULT.findall(" ".join([printed, *phrases])), *LEVELS}
    unchecked = [figure for figure in RESULT.findall(prose(text)) if figure not in known]
    assert unchecked == [], "No command on the page prints this. Add it to tests/quotes.py"


def test_the_rows_that_the_tutorials_show_are_in_the_examples():
    files = "".join(f"\n{example_file(name).read_text('utf-8')}" for name in CREDITS)
    shown = [CSV.findall(page.read_text("utf-8")) for page in tutorials.TABLES]
    rows = [row for page in shown for block in page for row in block.splitlines()]
    assert len(rows) > 40
    assert [row for row in rows if f"\n{row.removesuffix('...')}" not in files] == []


def test_the_readme_leads_to_a_word_table_for_a_new_file(run):
    readme = (ROOT / "README.md").read_text("utf-8")
    sample, command = re.findall(r"```text\n(.*?)```", readme, re.DOTALL)
    patients = rocstrata.load_example("diagnosis")[["patient", "truth", "clinical", "image"]]
    patients["truth"] = patients["truth"].map({0: "benign", 1: "malignant"})
    patients.to_csv("results.csv", header=sample.splitlines()[0].split(","), index=False)

    run_line(command, run)

    (table,) = Document("table.docx").tables
    assert [row.cells[0].text for row in table.rows] == ["Model", "old_model", "new_model"]


def test_generated_parts_are_current():
    stale = [path.name for path, text in docs.texts().items() if path.read_text("utf-8") != text]
    assert not stale, "Run python -m validation.builders.docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_index_and_the_navigation_list_every_page():
    pages = {page.name for page in (ROOT / "docs").glob("*.md")}
    for listing in (ROOT / "docs" / "index.md", ROOT / "mkdocs.yml"):
        assert {"index.md", *re.findall(r"[a-z-]+\.md", listing.read_text("utf-8"))} == pages


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "python-reference.md").read_text("utf-8")
    assert [name for name in rocstrata.__all__ if not re.search(rf"\b{name}`", reference)] == []


def test_the_citation_has_this_version():
    assert f"version: {rocstrata.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
