"""Write the parts of the manual that come from the code: python -m validation.builders.docs."""

import re

from rocstrata.limits import LIMITS
from validation.builders.commands import commands_page, where_table
from validation.builders.functions import functions_page
from validation.builders.tutorials import draw_figures, shown, tutorials, two_models
from validation.pages import DOCS, table


def with_table(path, content):
    marked = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end -->)", re.DOTALL)
    return marked.sub(lambda _: f"\n{content.strip()}\n\n", path.read_text("utf-8"))


def texts():
    readme, limits = DOCS.parent / "README.md", DOCS / "limits.md"
    choosing = DOCS / "choosing-a-command.md"
    estimates = shown(two_models(), "summary")
    most = table(["Of", "At most"], [[name, f"{count:,}"] for name, count in LIMITS.items()])
    pages = {DOCS / f"{name}.md": shown(*own[:2]) for name, own in tutorials().items()}
    return {path: with_table(path, content) for path, content in pages.items()} | {
        readme: with_table(readme, estimates),
        limits: with_table(limits, most),
        choosing: with_table(choosing, where_table()),
        DOCS / "commands.md": commands_page(),
        DOCS / "python-reference.md": functions_page(),
    }


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")
    draw_figures()
