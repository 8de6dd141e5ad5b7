"""The one sentence that says why a check changed the method."""

import math

from rocstrata.errors import listing
from rocstrata.results.checks import Check, MethodChange
from rocstrata.sections.draft import Draft, section

_SENTENCES: dict[Check, str] = {
    "misfit": "The ROC curves are empirical, because the binormal model did not fit {models}",
    "extrapolated": "The ROC curves are empirical, because so many scores of {models} were tied "
    "that a binormal curve would be mostly extrapolated",
    "degenerate": "The ROC curves are empirical, because no regular binormal curve fitted {models}",
    "blanks": "Models were compared on the cases that both had scored, because the cases that "
    "{models} left blank were harder or easier than the others",
    "censoring": "Censoring was estimated within quintiles of each model's own score, because it "
    "depended on the score of {models}",
    "folds": "Estimates are means over the folds, because the scores of {models} shifted from "
    "fold to fold",
}


@section.register
def _method_change(part: MethodChange, draft: Draft) -> None:
    sentence = _SENTENCES[part.check].format(models=listing(part.models, most=4))
    if not math.isnan(part.pvalue):
        sentence += f" ({draft.style.p_equals(part.pvalue)})"
    draft.method_changes.append(f"{sentence}.")
