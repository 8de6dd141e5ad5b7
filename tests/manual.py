"""Find the commands and snippets in a page of the manual, and run them as a reader would."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(text):
    """The language and the code of each block that can be run."""
    return _BLOCK.findall(text)


def run_line(line, run):
    """What one line of a shell block prints. It must exit with 0, unless its comment says 1."""
    printed = ""
    for command in line.split(" | "):
        program, *arguments = shlex.split(command, comments=True)
        result = run(*arguments, stdin=printed)
        assert (program, result.code) == ("rocstrata", "# exits 1" in command), (line, result.err)
        printed = result.out
    return printed


def run_blocks(text, run):
    """Run a page's blocks in order, and return what its commands print."""
    names, printed = {}, []
    for language, code in blocks(text):
        if language == "python":
            exec(code, names)
        else:
            printed += [run_line(line, run) for line in code.splitlines()]
    return "\n".join(printed)
