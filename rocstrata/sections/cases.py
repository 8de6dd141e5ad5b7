"""What the methods say of the cases, their strata and their missing data."""

from rocstrata.errors import Caution, counted, listing
from rocstrata.inference.keys import ALL
from rocstrata.results.estimates import Included
from rocstrata.results.layout import Census, Strata
from rocstrata.sections.draft import Draft, section


@section.register
def _included(part: Included, draft: Draft) -> None:
    census = part.census
    for strata in part.factors:
        note_strata(draft, strata)
    if census.strays:
        text = (
            f"{listing(census.strays)} has hardly any cases. If its name is misspelled, correct it."
        )
        draft.notes.append(Caution(text))
    if part.against_the_rest:
        draft.notes.append(
            Caution(
                f"With --threshold, {listing(part.against_the_rest)} is the mean of each class "
                "against the rest, which can rank a worse model higher. For that of the most "
                "probable class, leave out --threshold."
            )
        )
    cases = counted(
        census.total,
        "fold" if census.of_folds else "case",
        "negative cases and lesions" * census.of_lesions,
    )
    draft.describe(f"The analysis included {cases}{_classes(census)}")
    if census.is_weighted and not census.of_lesions:
        draft.describe(
            "Cases were weighted, and standard errors are those of the weighted influence values"
        )
    has_others = bool(draft.read.exclusions or draft.options.verification)
    draft.methods += [*draft.read.for_methods, _missing_data(draft, census, has_others)]
    if census.clusters:
        are_delongs = all(measure.is_area and not measure.is_fitted for measure in part.measures)
        source = "" if are_delongs and not draft.options.threshold else "adapted from "
        draft.describe(
            f"Standard errors allowed for correlation within {counted(census.clusters, 'cluster')} "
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
            draft.describe(f"Cases were stratified by {strata.heading}")


def note_strata(draft: Draft, strata: Strata) -> None:
    if strata.renamed:
        draft.notes.append(f"The group named '{ALL}' is shown as '{strata.renamed}'.")
    if strata.factor and strata.missing:
        draft.notes.append(
            f"Cases with no '{strata.factor}' have the row '{strata.missing}', and are in no test "
            "between groups."
        )
    if len(strata.cuts) < strata.asked_bins:
        bins = counted(len(strata.cuts), "bin")
        draft.notes.append(f"Tied values allow {bins}, not {strata.asked_bins}.")


def _classes(census: Census) -> str:
    if census.is_micro:
        return ", which were the pairs of a case and a finding; each case's pairs were one cluster"
    if census.classes > 2:
        return f" of {census.classes:,} classes"
    if census.tasks > 1:
        kind = "classes against the rest" if census.exclusive else "findings"
        return (
            f", each with {census.tasks:,} {kind}; the macro mean averaged their values, and each "
            "case's influence on them"
        )
    if census.is_soft:
        return ", each of which counted as positive and as negative by the share in its truth"
    if census.positives is None:
        return ""
    return f" ({census.total - census.positives:,} negative, {census.positives:,} positive)"


def _missing_data(draft: Draft, census: Census, has_exclusions: bool) -> str:
    if census.has_blanks and draft.options.pairing == "shared":
        return "Not every case had every score, and models were compared on their shared cases."
    if census.has_blanks:
        return (
            "Not every case had every score. Missing scores were not imputed: each estimate used "
            "all the cases that had its score, which assumes that they are missing at random."
        )
    if census.is_imputed:
        return "Missing data had been imputed several times."
    return f"No {'other ' * has_exclusions}truth or score was missing."
