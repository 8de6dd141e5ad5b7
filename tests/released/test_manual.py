"""Every command and snippet in a released manual still runs. Its numbers may differ."""

import re
from pathlib import Path

import pytest

from tests.manual import PAGES, blocks, run_blocks

TODAY = [blocks(page.read_text("utf-8")) for page in PAGES]


def released_pages():
    """Leave out a page whose blocks begin one of today's, since test_docs.py runs those."""
    for manual in sorted(Path(__file__).parent.glob("manual-*.md")):
        for section in re.split(r"(?m)^## ", manual.read_text("utf-8"))[1:]:
            title, released = section.splitlines()[0], blocks(section)
            if not any(current[: len(released)] == released for current in TODAY):
                yield pytest.param(section, id=f"{manual.stem}: {title}")


@pytest.mark.parametrize("page", list(released_pages()))
def test_a_released_page_still_runs(page, run, blank_figures):
    run_blocks(page, run)
