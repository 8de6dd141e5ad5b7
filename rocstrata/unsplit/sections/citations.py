"""Find the sources that a text names."""

import re

from rocstrata.report.references import Reference, known_references


def cited_in(text: str) -> dict[str, Reference]:
    known = known_references().items()
    return {key: full for key, full in known if re.search(rf"(?<!\w){re.escape(key)}\b", text)}
