"""What is said of the cases, their strata and missing data, and of checks that changed a method."""

import math
import re
from collections.abc import Iterator

from rocstrata.inference.keys import ALL
from rocstrata.notes import NoteKind, of_kind
from rocstrata.phrases import counted, listing, plural, series
from rocstrata.report.methods import Place, Step
from rocstrata.results.checks import Check, GroupsOfSites, MethodChange
from rocstrata.results.estimates import Included, MeasureResult
from rocstrata.results.layout import CaseSummary, Strata
from rocstrata.sections import flow
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.flow_diagram import counted_units
from rocstrata.sections.methods import as_method

_MOST_NAMED = 4
_EMPIRICAL = "empirical ROC curves were used{where}, because "
_CHANGES: dict[Check, str] = {
    "misfit": _EMPIRICAL + "the binormal model did not fit {models}",
    "extrapolated": _EMPIRICAL + "so many scores of {models} were tied that a binormal curve "
    "would be mostly extrapolated",
    "degenerate": _EMPIRICAL + "no binormal curve could be fitted for {models}",
    "blanks": "only shared cases were compared, because the cases that had no result from "
    "{models} were harder or easier than the others",
    "censoring": "censoring was estimated within quintiles of the scores, because it "
    "depended on the score of {models}",
    "bivariate": "sensitivity and specificity were pooled separately, because the bivariate model "
    "could not be fitted",
    "not binomial": "sensitivity and specificity were pooled separately, because the bivariate "
    "model needs plain counts of independent cases at a fixed cut-off",
    "folds": "ROC curves were averaged over the folds and not pooled, because the scores of "
    "{models} shifted from fold to fold",
}


@section.register
def _method_change(part: MethodChange, draft: Draft) -> None:
    strata = ["all cases" if name == ALL else f"'{draft.label(name)}'" for name in part.strata]
    where = f" for {listing(strata, most=6, quote=False)}" if strata else ""
    models = listing(map(draft.nouns.spoken, part.models), most=4, quote=False)
    text = _CHANGES[part.check].format(models=models, where=where)
    if not math.isnan(part.pvalue):
        text += f" ({draft.style.p_equals(part.pvalue)})"
    draft.state(as_method(Place.CHECKS, text))


@section.register
def _groups_of_sites(part: GroupsOfSites, draft: Draft) -> None:
    sites, factors = draft.nouns.sites, series([*map(draft.options.labels, part.factors)])
    text = f"comparisons by {factors} took the {sites} as fixed, and hold for these {sites} alone"
    draft.state(as_method(Place.CHECKS, text))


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
            f"{listing(scores, quote=False)}, so every case gets the same prediction. Check their "
            "scale, or pass a --threshold among them."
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
    if cases.yes_no and not (draft.nouns.are_yes_no or draft.options.threshold):
        draft.note(
            f"The area of a yes/no test ({listing(map(draft.label, cases.yes_no))}) understates "
            "it beside a score. To compare sensitivity and specificity, give the score a cut-off "
            "with --threshold."
        )
    _describe_cases(draft, part.before_pooling or cases)
    if cases.low_is_positive:
        lower = listing(map(draft.nouns.spoken, cases.low_is_positive), most=6, quote=False)
        draft.describe(Place.DESIGN, f"for {lower}, lower values indicated a positive case")
    if cases.is_micro:
        text = f"micro averages pooled all findings, with {draft.nouns.units} as clusters"
        draft.describe(Place.MEASURES, text)
    elif cases.tasks > 1 and cases.outcome == "value":
        draft.describe(Place.MEASURES, f"each {draft.nouns.task} counted equally in the mean")
    elif cases.tasks > 1:
        tasks = draft.nouns.tasks(cases)
        draft.describe(Place.MEASURES, f"macro averages were unweighted means over the {tasks}")
    for strata in part.factors:
        _describe_strata(draft, strata)


def _note_strata(draft: Draft, strata: Strata) -> None:
    if strata.renamed:
        draft.note(f"The group named '{ALL}' is shown as '{strata.renamed}'.")
    if strata.factor and strata.missing:
        draft.note(
            f"Cases with no '{draft.label(strata.factor)}' have the row '{strata.missing}', and "
            "are in no test between groups."
        )
    if len(strata.cuts) < strata.asked_bins:
        bins = counted(len(strata.cuts), "bin")
        draft.note(f"Tied values allow {bins}, not {strata.asked_bins}.")


def _describe_strata(draft: Draft, strata: Strata) -> None:
    name = draft.options.labels(strata.heading)
    if strata.by_reliability:
        text = "predictions were stratified by their reliability (Habas et al. 2007)"
        draft.describe(Place.GROUPS, text)
        if not strata.unused:
            text = "those whose reliability could not be estimated formed a further stratum"
            draft.describe(Place.GROUPS, f"{text} (“{strata.names[-1]}”)")
    elif strata.are_datasets:
        text = f"each of the {len(strata.names):,} data sets counted equally in the mean, whose "
        text += "intervals and tests took the data sets as fixed"
        draft.describe(Place.DESIGN, text)
    elif strata.factor and not strata.are_sites:
        draft.methods.append(Step(Place.GROUPS, name, "subgroups were defined by"))
    elif strata.names and not strata.are_sites:
        draft.describe(Place.GROUPS, f"predictions were stratified by {name.lower()}")


def _describe_cases(draft: Draft, cases: CaseSummary) -> None:
    nouns = draft.nouns
    total = nouns.cases(cases.n_cases)
    draft.cases = f"{total}."
    clusters = counted(cases.clusters, nouns.cluster)
    is_clustered = bool(cases.clusters) and not (cases.of_lesions or cases.is_micro)
    if is_clustered:
        total += f" from {clusters}" if nouns.cluster != "cluster" else f" in {clusters}"
    if cases.marks:
        if 0 < cases.clusters < cases.n_cases:
            total += f" from {clusters}"
        total += f" with {counted(cases.marks.lesions, 'lesion')}"
        draft.cases = f"{total}."
    elif cases.positives is not None and cases.tasks < 2:
        draft.cases = f"{nouns.cases(cases.n_cases)} ({cases.positives:,} positive)."
    # Two tables of one study may hold the same patients, and say nothing of missing results.
    is_of_tables = bool(draft.flow and draft.flow.is_of_tables)
    analyzed = f"{total}{_classes(draft, cases, is_clustered)}"
    if draft.flow and is_of_tables:
        tables = counted_units(draft, draft.flow, draft.flow.analyzed)
        analyzed = f"the 2 × 2 tables of {tables}, with {analyzed}"
        if len(draft.direction.conditions) > 1:
            analyzed = f"{tables}, and took those of one {nouns.site} as independent"
    for_reasons = flow.excluded_for_reasons(draft, draft.flow) if draft.flow else ""
    exclusions = list(_exclusions(draft))
    steps = [f"we analyzed {analyzed}"]
    if exclusions:
        # One step for all, so that in a document it stays beside its own number of cases.
        steps.append(f"we {'also excluded' if for_reasons else 'excluded'} {series(exclusions)}")
    if for_reasons:
        steps = [f"we excluded {for_reasons}", *reversed(steps)]
    steps += [note.text for note in of_kind(draft.read.notes, NoteKind.METHOD)]
    draft.methods += [Step(Place.CASES, text) for text in steps]
    if not (is_of_tables or cases.of_lesions or draft.options.datasets_are_cases):
        _describe_missing_data(draft, cases, has_exclusions=bool(exclusions))
    if cases.is_weighted and not cases.of_lesions:
        text = f"estimates and standard errors used the {nouns.units}' weights"
        draft.describe(Place.DESIGN, text)
    if cases.outcome == "memberships":
        _describe_resampled_units(draft, cases)
    elif draft.options.fits_models:
        return  # that section says how it allowed for clusters
    elif is_clustered or (cases.clusters and cases.of_lesions):
        within = plural(nouns.cluster) if cases.clusters < cases.n_cases else nouns.units
        are_delongs = all(m.is_area and not m.is_fitted for m in draft.included.measures)
        source = "" if are_delongs and not draft.options.threshold else "adapted from "
        text = f"standard errors allowed for correlation within {within} ({source}Obuchowski 1997)"
        draft.describe(Place.DESIGN, text)


def _exclusions(draft: Draft) -> Iterator[str]:
    """For the methods, which say "record" and "reference standard" for "row" and "truth"."""
    if draft.flow:
        yield from flow.excluded_for_data(draft, draft.flow)
    for note in of_kind(draft.read.notes, NoteKind.EXCLUSION):
        text, is_of_rows = re.subn(r"^([\d,]+) row", r"\1 record", note.for_methods)
        if not (is_of_rows and draft.flow):  # the flow has already counted those
            yield text.replace("with no truth", "with no reference standard")


def _classes(draft: Draft, cases: CaseSummary, is_clustered: bool) -> str:
    if cases.classes > 2 or cases.exclusive:
        return f" in {cases.classes or cases.tasks:,} classes"
    if cases.tasks > 1:
        return f", each assessed for {cases.tasks:,} {draft.nouns.tasks(cases)}"
    if cases.is_soft and cases.outcome != "memberships":
        return ", each of which counted as partly positive and partly negative, by its label"
    if cases.marks:
        return f", which were in {cases.marks.cases_with_lesions:,} of the {draft.nouns.units}"
    if cases.positives is None:
        return ""
    disease = draft.options.disease
    were = "was positive" if cases.positives == 1 else "were positive"
    verb = f"had {disease}" if disease else were
    if is_clustered:
        return f"; {cases.positives:,} {draft.nouns.units} {verb}"
    return f"{draft.nouns.of_them}{cases.positives:,} {verb}"


def _describe_missing_data(draft: Draft, cases: CaseSummary, *, has_exclusions: bool) -> None:
    units, missing = draft.nouns.units, "some results were missing"
    if draft.flow and draft.flow.indeterminate and draft.options.indeterminate == "exclude":
        missing += " or indeterminate"
    # On the shared cases alone, each model lacks the others' blanks too.
    if 0 < len(cases.blanks) <= _MOST_NAMED and draft.options.pairing != "shared":
        counts = [f"{n:,} for {draft.nouns.spoken(name)}" for name, n in cases.blanks.items()]
        missing += f" ({series(counts)})"
    if cases.has_blanks and draft.options.pairing == "shared":
        text = f"{missing}, and each comparison used the {units} that had both results"
    elif cases.has_blanks and _are_absent_structures(draft, cases):
        task = draft.nouns.task
        text = f"not all {units} had a value for every {task}, "
        text += f"so each {task}'s mean used the {units} that had one"
    elif cases.has_blanks:
        text = (
            f"{missing} and were not imputed: each estimate used all {units} with a result, which "
            "assumes that results were missing at random"
        )
    elif cases.is_imputed:
        text = "missing data were handled by multiple imputation"
    elif has_exclusions or draft.options.verification or cases.outcome == "memberships":
        return
    else:
        text = "no results were missing"
    draft.describe(Place.CASES, text)


def _are_absent_structures(draft: Draft, cases: CaseSummary) -> bool:
    """Whether all models lack the same values, as for an organ that is not in the image."""
    if cases.outcome != "value" or cases.tasks < 2:
        return False
    families = [pairs for result in draft.parts(MeasureResult) for pairs in result.families]
    rows = [row for pairs in families if pairs.of_conditions for row in pairs.rows]
    return not any(row.n_x_only or row.n_y_only for row in rows)


def _describe_resampled_units(draft: Draft, cases: CaseSummary) -> None:
    if draft.options.resamples and not cases.clusters:
        draft.note(
            "Samples are taken as independent. If a patient has several, pass --cluster COLUMN."
        )
    if cases.batches:
        text = (
            f"bootstrap resampled {cases.batches:,} random batches of the "
            f"{cases.clusters or cases.total:,} independent units"
        )
        draft.note(f"The {text}.")
        draft.describe(Place.INTERVALS, f"the {text}")
