"""The agreement between the readers."""

import math
from operator import itemgetter

from rocstrata.results import Row
from rocstrata.results.readers import ReaderAgreement
from rocstrata.sections.columns import text
from rocstrata.sections.draft import Draft, section

_NAMES = {
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
    "mean_weighted_kappa": "Mean weighted kappa",
    "icc": "ICC(2,1)",
}


@section.register
def _agreement(part: ReaderAgreement, draft: Draft) -> None:
    lines: dict[tuple[str, str], dict[str, Row]] = {}
    for row in part.rows:
        scale = "Ratings" if row["cutoff"] is None else f"Calls at {row['cutoff']}"
        lines.setdefault((scale, _NAMES[row["statistic"]]), {})[row["modality"]] = row
    columns = [text("Of", itemgetter(0)), text("Statistic", itemgetter(1))]
    for modality in dict.fromkeys(row["modality"] for row in part.rows):
        by_line = {line: rows[modality] for line, rows in lines.items()}
        heading = f"Modality {modality}" if modality.isdigit() else modality
        columns.append(draft.columns.interval(heading).of(by_line.get))
    footnote = (
        "Fleiss' kappa and AC1 count exact agreement. The weighted kappa is the mean over pairs of "
        "readers, with linear weights. ICC(2,1) = intraclass correlation for the absolute "
        "agreement of single readers, whom it alone takes as random. Cases with one reader are "
        "left out."
    )
    title = f"Agreement between readers ({draft.ci})"
    draft.show("agreement", title, columns, list(lines), [footnote], main=True)
    limits = [row["ci_low"] for row in part.rows if row["statistic"] == "icc"]
    interval = "" if all(map(math.isnan, limits)) else " with its F interval"
    draft.describe(
        f"Agreement between readers was measured by Fleiss' kappa ({draft.cite('Fleiss 1971')}), "
        f"AC1 ({draft.cite('Gwet 2008')}) and the mean linearly weighted kappa of pairs "
        f"({draft.cite('Cohen 1968')}), with t intervals from linearized variances, and by "
        f"ICC(2,1){interval} ({draft.cite('Shrout and Fleiss 1979')})"
    )
