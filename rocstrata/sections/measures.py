"""What is said of a measure's estimates in any design: methods, footnotes and warnings."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rocstrata.errors import Caution, counted, listing, series
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import capital, sentence
from rocstrata.results.estimates import FEWEST_CASES, Concern, Value, Variance
from rocstrata.sections.draft import Draft

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

_APPROXIMATE = "so intervals and p-values are approximate."
_CONCERNS = {
    Concern.NO_FIT: "No regular curve fits {names}, so the empirical one is used. With --model "
    "empirical, every area is of that kind.",
    Concern.STRAYS: "The fitted area of {names} owes more to the model than to the cases. For the "
    "area that the cases show, pass --model empirical.",
    Concern.TIES: "Many scores of {names} are tied. The fitted area is the one that they would "
    "have without ties; for the one that they reach as they are, pass --model empirical.",
    Concern.BELOW_CHANCE: "The area is below 0.5 for {names}, and is reported as it is. If the "
    "score points the other way, {remedy} --lower-is-positive, or for one score --lower-for NAME.",
    Concern.REVERSED_CONFIDENCE: "The surer predictions of {names} are the worse ones, as with a "
    "failure AUC below 0.5. If a lower value is surer, pass --lower-for NAME.",
    Concern.HOOK: "The binormal curve hooks below the chance line for {names}. --model proper fits "
    "curves without a hook.",
    Concern.POOR_FIT: "The fitted curve does not follow the observed points of {names}. To draw "
    "the curve through them, pass --model empirical.",
    Concern.FEW_CASES: f"A class has fewer than {FEWEST_CASES} cases for {{names}}, {_APPROXIMATE}",
}
_GRAVE_FOR_ALL_CASES = (Concern.NO_FIT, Concern.BELOW_CHANCE, Concern.REVERSED_CONFIDENCE)
_ODD_STATUSES = ("perfect", "degenerate", "not_converged")


def meaning_of(measure: "Measure") -> str:
    if measure.is_area:
        return f"{measure.title} = area under the {measure.model.curve} ROC curve"
    source = f"from the {measure.model.name} ROC curve" if "model" in measure.needs else ""
    return capital("; ".join(filter(None, [source, measure.meaning])))


def by_measure(footnotes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each footnote once; under the names of its measures, unless it holds for all."""
    holders: dict[str, list[str]] = {}
    for measure, own in footnotes.items():
        for note in filter(None, own):
            holders.setdefault(note, []).append(measure)
    notes: dict[str, list[str]] = {}  # by the names that lead them
    for note, names in holders.items():
        lead = "" if len(names) == len(footnotes) else f"{capital(series(names))}: "
        notes.setdefault(lead, []).append(note)
    return [lead + " ".join(own) for lead, own in notes.items()]


def describe_measure(
    draft: Draft, measure: "Measure", variance: Variance, values: Iterable[Value]
) -> None:
    if "model" in measure.needs:
        draft.describe(measure.model.method, measure.model.citations)
    if variance.lacks_fits:
        draft.describe("Groups without a regular fit are given by their empirical curve")
    draft.describe(measure.method, measure.citations)
    if variance.source == "information":
        draft.describe("Standard errors of fitted curves came from the information matrix")
    elif variance.source == "delong":
        source = draft.cite("DeLong et al. 1988")
        draft.describe(f"The area under an empirical curve (AUC) had the variance of {source}")
    elif variance.source == "influence":
        draft.describe(
            "Unless stated otherwise, standard errors and covariances came from each case's "
            "influence on the estimates (the delta method)"
        )
    draft.records.add_intervals(measure.title, (value.method for value in values))


def caveat(style: NumberStyle, value: Value) -> str:
    """The footnote of an estimate's cell."""
    is_untested = value.untested and not math.isnan(value["estimate"])
    parts = [] if is_untested and value["reason"] == value.untested else [value["reason"]]
    if value["status"] in _ODD_STATUSES:
        parts = [f"{value['status'].replace('_', ' ')}: {value['reason']}"]
    if "estimate_corrected" in value:
        parts.append(f"corrected for its bias, {style.number(value['estimate_corrected'])}")
    if is_untested:
        parts.append(f"not tested: {value.untested}")
    return " ".join(map(sentence, filter(None, parts)))


def add_warnings(draft: Draft, values: Mapping[str, Value], headline: Collection[str]) -> None:
    """`values` are by name, and `headline` has the names of the main ones."""
    remedy = "leave out" if draft.options.lower_is_positive else "pass"
    for concern, text in _CONCERNS.items():
        names = [name for name, value in values.items() if concern in value.concerns]
        if not names:
            continue
        note = text.format(names=listing(names), remedy=remedy)
        # In a small stratum these are mostly chance, and its row already shows them.
        is_grave = concern in _GRAVE_FOR_ALL_CASES and set(names) & set(headline)
        draft.notes.append(Caution(note) if is_grave or concern is Concern.STRAYS else note)
    if few := {name: value.few_clusters for name, value in values.items() if value.few_clusters}:
        draft.notes.append(
            f"A class lies in fewer than {FEWEST_CASES} clusters for {listing(few)} (as few as "
            f"{counted(min(few.values()), 'cluster')}), {_APPROXIMATE}"
        )
