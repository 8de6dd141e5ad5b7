"""Write the parts of the manual that come from the code: python -m validation.builders.docs."""

import re

from rocstrata.limits import LIMITS
from validation.builders.commands import commands_page, where_table
from validation.builders.functions import functions_page
from validation.builders.tutorials import draw_figures, tutorial_tables
from validation.pages import DOCS, table

MARKED = re.compile(r"<!-- table -->\n.*?<!-- end -->", re.DOTALL)


def with_tables(path, tables):
    """A page's text, with these tables in its marked places."""
    first, *rest = MARKED.split(path.read_text("utf-8"))
    return first + "".join(
        f"<!-- table -->\n\n{shown.strip()}\n\n<!-- end -->{after}"
        for shown, after in zip(tables, rest, strict=True)
    )


def texts():
    most = table(["Of", "At most"], [[name, f"{count:,}"] for name, count in LIMITS.items()])
    tables = tutorial_tables() | {
        DOCS / "limits.md": [most],
        DOCS / "choosing-a-command.md": [where_table()],
    }
    return {path: with_tables(path, shown) for path, shown in tables.items()} | {
        DOCS / "commands.md": commands_page(),
        DOCS / "python-reference.md": functions_page(),
    }


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")
    draw_figures()
