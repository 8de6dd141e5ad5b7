"""What is said of follow-up and of verification."""

import pandas as pd

from rocstrata.phrases import counted, listing, plural, series
from rocstrata.report.markup import sentence
from rocstrata.report.methods import Place, Step
from rocstrata.results import AtHorizon
from rocstrata.results.follow_up import AreaOverTime, Unobserved
from rocstrata.sections.curves import bands
from rocstrata.sections.draft import Draft, section


@section.register
def _at_horizon(part: AtHorizon, draft: Draft) -> None:
    draft.when = draft.nouns.time(part.horizon)
    for inner in part.parts:
        draft.add(inner)
    draft.when = ""


@section.register
def _unobserved(part: Unobserved, draft: Draft) -> None:
    if part.horizon is None:
        _verification(part, draft)
    else:
        _follow_up(part, draft)
    if rare := [row.fewest_verified for row in part.heavy if row.fewest_verified is not None]:
        draft.warn(
            f"A few cases decide the result: where at most half were verified, one class has "
            f"{counted(min(rare), 'verified case')}. Intervals and tests are rough. "
            "Verify more cases."
        )
    elif part.heavy:
        worst = max(part.heavy, key=lambda row: row.share)
        when = f" at {draft.when}" if draft.when else ""
        remedy = "Verify more cases" if part.horizon is None else "Pass an earlier --horizon"
        draft.warn(
            f"A few cases decide the result{when}: weights reach {worst.weight:.0f}, and "
            f"one case is {worst.share:.0%} of its class. Intervals may be too narrow. "
            f"{remedy}."
        )


def _verification(part: Unobserved, draft: Draft) -> None:
    unverified = draft.nouns.cases(part.counts["n_unverified"])
    columns = [draft.options.labels(column) for column in part.verified_by]
    draft.account(f"Not verified: {unverified}. The others are weighted by {listing(columns)}.")
    draft.describe(
        Place.DESIGN,
        f"because {unverified} had no reference standard, the others were weighted by the inverse "
        f"of their probability of verification given {series(columns)} (Begg and Greenes 1983; "
        "Alonzo and Pepe 2005), which assumes that nothing else decided verification",
    )


def _follow_up(part: Unobserved, draft: Draft) -> None:
    event, censored = draft.nouns.event, part.counts["n_censored"]
    counts = [f"{draft.nouns.cases(part.counts['n_events'])} had {event}"]
    if part.counts["n_competing"]:
        counts.append(f"{part.counts['n_competing']:,} had a competing event")
    counts.append(f"{censored:,} {'was' if censored == 1 else 'were'} censored")
    text = f"{f'by {draft.when}' if draft.when else 'during follow-up'}, {series(counts)}"
    draft.account(sentence(text))
    draft.describe(Place.CASES, text)
    if draft.when and not draft.nouns.time_unit:
        draft.note("The unit of time is not known. To name it, pass --time-unit, such as years.")
    _describe_end_of_follow_up(draft, has_competing=bool(part.counts["n_competing"]))
    if part.strata > 1:
        curves = "Kaplan-Meier curves of censoring within quintiles of the score"
        if len(draft.direction.conditions) > 1:
            curves += " (the combination of the models' ranks that best predicted censoring)"
        assumption = "that censoring was independent of risk within each"
    else:
        curves, assumption = "the Kaplan-Meier curve of censoring", "independent censoring"
    is_mixed = len({other.strata > 1 for other in draft.parts(Unobserved)}) > 1
    subject = draft.timed("censoring") if is_mixed else "censoring"
    if draft.when or part.strata > 1:
        draft.describe(
            Place.DESIGN,
            f"{subject} was handled by inverse probability weighting (Gerds and Schumacher 2006; "
            f"Blanche et al. 2013) with weights from {curves}, assuming {assumption}",
        )
    if part.strata == 1:
        draft.warn(
            f"{draft.timed('Censoring')} could not be estimated within quintiles of the score, as "
            "too few cases remain at risk. It was taken as unrelated to risk. Pass an earlier "
            "--horizon."
        )


def _describe_end_of_follow_up(draft: Draft, *, has_competing: bool) -> None:
    has_concordance = any(measure.outcomes == ("follow-up",) for measure in draft.measures.values())
    if has_concordance and draft.when:
        draft.describe(Place.FOLLOW_UP, f"concordance was calculated up to {draft.when}")
    if has_competing and draft.when:
        event = draft.options.disease or "the event of interest"
        text = f"{draft.nouns.units} with a competing event were counted as not having {event}"
        ending = ", except for concordance, for which they were censored" if has_concordance else ""
        draft.methods.append(Step(Place.FOLLOW_UP, text, ending=ending))
    elif has_competing and has_concordance:
        draft.describe(Place.FOLLOW_UP, "for concordance, a competing event was censored")


@section.register
def _area_over_time(part: AreaOverTime, draft: Draft) -> None:
    details = bands(draft, len(draft.direction.conditions)).lstrip()
    if part.risks_by is not None:
        details += f" The scores are the risks at {draft.nouns.time(part.risks_by)}."
    axis = time_axis(draft)

    def figure() -> pd.DataFrame:
        return draft.labelled(part.points()).assign(panel="", kind="curve", x_label=axis)

    title = "Area under the ROC curve (AUC) for an event by each time"
    is_main = len(set(draft.options.horizon)) != 1
    draft.draw("over_time", title, figure, "AUC", details.lstrip(), main=is_main, topic="overall")


def time_axis(draft: Draft) -> str:
    unit = draft.nouns.time_unit
    return f"Time ({plural(unit)})" if unit else "Time"


def has_competing_events(draft: Draft) -> bool:
    return bool(draft.flow and draft.flow.endings.get("competing event"))


def incidence_estimator(draft: Draft) -> str:
    if has_competing_events(draft):
        return "the Aalen-Johansen estimator (Aalen and Johansen 1978)"
    return "the Kaplan-Meier estimator (Kaplan and Meier 1958)"
