"""The one sentence that says why a check changed the method."""

import math

from rocstrata.errors import listing
from rocstrata.inference.keys import ALL
from rocstrata.results.checks import Check, MethodChange
from rocstrata.sections.draft import Draft, section

_EMPIRICAL = "Empirical ROC curves were used{where}, because "
_SENTENCES: dict[Check, str] = {
    "misfit": _EMPIRICAL + "the binormal model did not fit {models}",
    "extrapolated": _EMPIRICAL + "so many scores of {models} were tied that a binormal curve "
    "would be mostly extrapolated",
    "degenerate": _EMPIRICAL + "no regular binormal curve fitted {models}",
    "blanks": "Models were compared on their shared cases, because the cases that {models} left "
    "blank were harder or easier than the others",
    "censoring": "Censoring was estimated within quintiles of the scores, because it "
    "depended on the score of {models}",
    "folds": "ROC curves were averaged over the folds and not pooled, because the scores of "
    "{models} shifted from fold to fold",
}


@section.register
def _method_change(part: MethodChange, draft: Draft) -> None:
    strata = ["all cases" if name == ALL else f"'{name}'" for name in part.strata]
    where = f" for {listing(strata, most=6, quote=False)}" if strata else ""
    sentence = _SENTENCES[part.check].format(models=listing(part.models, most=4), where=where)
    if not math.isnan(part.pvalue):
        sentence += f" ({draft.style.p_equals(part.pvalue)})"
    draft.method_changes.append(f"{sentence}.")
