"""What is said of the cases, their strata and missing data, and of checks that changed a method."""

import math

from rocstrata.inference.keys import ALL
from rocstrata.phrases import counted, listing
from rocstrata.results.checks import Check, MethodChange
from rocstrata.results.estimates import Included
from rocstrata.results.layout import CaseSummary, Strata
from rocstrata.sections.draft import Draft, section

_EMPIRICAL = "Empirical ROC curves were used{where}, because "
_CHANGES: dict[Check, str] = {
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
    strata = ["all cases" if name == ALL else f"'{draft.label(name)}'" for name in part.strata]
    where = f" for {listing(strata, most=6, quote=False)}" if strata else ""
    models = listing(map(draft.label, part.models), most=4)
    sentence = _CHANGES[part.check].format(models=models, where=where)
    if not math.isnan(part.pvalue):
        sentence += f" ({draft.style.p_equals(part.pvalue)})"
    draft.method_changes.append(f"{sentence}.")


@section.register
def _included(part: Included, draft: Draft) -> None:
    cases = part.cases
    for strata in part.factors:
        _note_strata(draft, strata)
    for cutoff, ranges in part.off_scale:
        scores = [
            f"'{draft.label(n)}' ({low:.4g} to {high:.4g})" for n, (low, high) in ranges.items()
        ]
        draft.warn(
            f"The cut-off {cutoff.label} lies outside the scores of "
            f"{listing(scores, quote=False)}, so every case gets the same call. Check their scale, "
            "or pass a --threshold among them."
        )
    if cases.nearly_empty:
        names = listing(map(draft.label, cases.nearly_empty))
        draft.warn(f"{names} has hardly any cases. If its name is misspelled, correct it.")
    if part.against_the_rest:
        draft.warn(
            f"With --threshold, {listing(part.against_the_rest)} is the mean of each class against "
            "the rest, which can rank a worse model higher. For that of the most probable class, "
            "leave out --threshold."
        )
    if cases.outcome == "memberships":
        _describe_soft_samples(draft, cases)
    else:
        _describe_cases(draft, part)


def _note_strata(draft: Draft, strata: Strata) -> None:
    if strata.renamed:
        draft.note(f"The group named '{ALL}' is shown as '{strata.renamed}'.")
    if strata.factor and strata.missing:
        draft.note(
            f"Cases with no '{draft.label(strata.factor)}' have the row '{strata.missing}', and "
            "are in no test between groups."
        )
    if len(strata.cuts) < strata.asked_bins:
        draft.note(
            f"Tied values allow {counted(len(strata.cuts), 'bin')}, not {strata.asked_bins}."
        )


def _describe_cases(draft: Draft, part: Included) -> None:
    cases = part.cases
    plural = "negative cases and lesions" if cases.of_lesions else ""
    total = counted(cases.total, "fold" if cases.of_folds else "case", plural)
    draft.describe(f"The analysis included {total}{_classes(cases)}")
    if cases.is_weighted and not cases.of_lesions:
        draft.describe(
            "Cases were weighted, and standard errors are those of the weighted influence values"
        )
    draft.methods += draft.read.exclusions
    _describe_missing_data(draft, cases)
    if cases.clusters:
        are_delongs = all(measure.is_area and not measure.is_fitted for measure in part.measures)
        source = "" if are_delongs and not draft.options.threshold else "adapted from "
        draft.describe(
            f"Standard errors allowed for correlation within {counted(cases.clusters, 'cluster')} "
            f"({source}{draft.cite('Obuchowski 1997')})"
        )
    for strata in part.factors:
        if strata.by_reliability:
            draft.describe(
                "Predictions were stratified by their reliability "
                f"({draft.cite('Habas et al. 2007')}) "
                f"into {listing(strata.names, most=100, quote=False)}"
            )
        elif strata.names:
            draft.describe(f"Cases were stratified by {draft.label(strata.heading)}")


def _classes(cases: CaseSummary) -> str:
    if cases.is_micro:
        return ", which were the pairs of a case and a finding; each case's pairs were one cluster"
    if cases.classes > 2:
        return f" of {cases.classes:,} classes"
    if cases.tasks > 1:
        kind = "classes against the rest" if cases.exclusive else "findings"
        return (
            f", each with {cases.tasks:,} {kind}; the macro mean averaged their values, and each "
            "case's influence on them"
        )
    if cases.is_soft:
        return ", each of which counted as positive and as negative by the share in its truth"
    if cases.positives is None:
        return ""
    return f" ({cases.total - cases.positives:,} negative, {cases.positives:,} positive)"


def _describe_missing_data(draft: Draft, cases: CaseSummary) -> None:
    if cases.has_blanks and draft.options.pairing == "shared":
        draft.describe(
            "Not every case had every score, and models were compared on their shared cases"
        )
    elif cases.has_blanks:
        draft.describe("Not every case had every score")
        draft.describe(
            "Missing scores were not imputed: each estimate used all the cases that had its "
            "score, which assumes that they are missing at random"
        )
    elif cases.is_imputed:
        draft.describe("Missing data had been imputed several times")
    elif draft.read.exclusions or draft.options.verification:
        draft.describe("No other truth or score was missing")
    else:
        draft.describe("No truth or score was missing")


def _describe_soft_samples(draft: Draft, cases: CaseSummary) -> None:
    if draft.options.resamples and not cases.clusters:
        draft.note(
            "Samples are taken as independent. If a patient has several, pass --cluster COLUMN."
        )
    patients = f" in {counted(cases.clusters, 'cluster')}" if cases.clusters else ""
    draft.describe(f"The analysis included {counted(cases.total, 'sample')}{patients}")
    if cases.is_weighted:
        draft.describe("Samples were weighted in every sum, with weights scaled to a mean of 1")
    draft.methods += draft.read.exclusions
    draft.describe(
        "Missing memberships were not imputed: each estimate used all the samples that had them"
    )
    if cases.batches:
        text = (
            f"The bootstrap resampled {cases.batches:,} random batches of the "
            f"{cases.clusters or cases.total:,} independent units"
        )
        draft.note(f"{text}.")
        draft.describe(text)
