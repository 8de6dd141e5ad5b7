"""The table of the risk groups, and their curves over time."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from rocstrata.phrases import listing, series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.results.risk_groups import RiskGroupCurves, RiskGroupRow, RiskGroups
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import estimate_cell
from rocstrata.sections.flow import on_indeterminate_scores
from rocstrata.sections.follow_up import has_competing_events, incidence_estimator, time_axis
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.tables import TableBuilder

_MOST_STATED, _MOST_GROUPS_STATED = 3, 4


@section.register
def _risk_groups(part: RiskGroups, draft: Draft) -> None:
    nouns, shares = draft.nouns, draft.cells_of_shares
    by_model: dict[str, list[RiskGroupRow]] = {}
    for row in sorted(part.rows, key=lambda r: draft.direction.printed_order(r.key.condition)):
        by_model.setdefault(row.key.condition, []).append(row)
    has_risks = part.horizon != math.inf
    table = TableBuilder(capital(nouns.model()), "Group")
    for name, rows in by_model.items():
        for row in rows:
            group = draft.options.labels(row.key.group)
            if group != row.key.group:
                group += f" ({row.key.group})"
            line = table.add_line(draft.label(name), group)
            line[capital(nouns.units)] = shares.share(row.n, row.share)
            events = nouns.of_class("positive") if part.horizon is None else "Events"
            line[events] = shares.count(row.events)
            if has_risks and part.are_probabilities and row.n:
                line["Mean score"] = shares.number(row.mean_score)
            if has_risks and row.n:
                why = sentence(row.risk.reason)
                line[f"Observed risk ({draft.ci})"] = estimate_cell(draft.shares, row.risk, why)
                why = sentence(row.ratio.reason) or why
                line[f"Likelihood ratio ({draft.ci})"] = estimate_cell(draft.style, row.ratio, why)
    footnotes = ["A range of scores includes its lower limit, and not its upper one."]
    footnotes.append(on_indeterminate_scores(draft))
    if draft.options.sites:
        footnotes.append(f"All {nouns.sites} are added up, and taken as fixed.")
    if uncut := [row.key.condition for row in part.rows if row.share == 1]:
        draft.warn(
            f"--risk-groups puts all cases of {listing(map(draft.label, uncut))} in one group. For "
            "a score on another scale, run the command again with its own edges."
        )
    if has_risks:
        footnotes.append(
            "Likelihood ratio: the probability of a score in the group for a positive case, over "
            "that for a negative case."
        )
    if has_risks and (draft.included.cases.is_weighted or draft.options.verification):
        footnotes.append("The risks and the ratios are weighted, and the counts are not.")
    topic, title = f"risk groups {draft.when}", "Observed risk" if has_risks else "Events"
    title = f"{draft.timed(title)} by risk group"
    steps = list(_steps(draft, part))
    draft.show("risk_groups", title, table, footnotes, main=True, topic=topic, methods=steps)
    if has_risks and len(by_model) <= _MOST_STATED:
        for name, rows in by_model.items():
            _state(draft, name, rows, part.horizon, topic)


def _steps(draft: Draft, part: RiskGroups) -> Iterator[Step]:
    edges = series([f"{edge:g}" for edge in sorted(set(draft.options.risk_groups))])
    text = f"risk groups were defined by cutting the scores at {edges}"
    if part.horizon == math.inf:
        yield Step(Place.GROUPS, text)
        return
    text += ", and were described by their observed risks and interval likelihood ratios"
    yield Step(Place.GROUPS, text)
    if part.horizon is not None:
        how = f"{incidence_estimator(draft)}, with intervals on the log-log scale"
        yield Step(Place.GROUPS, f"the groups' risks were estimated by {how}")
    yield from interval_steps([row.risk for row in part.rows], "observed risks", draft.options)
    yield from interval_steps([row.ratio for row in part.rows], "likelihood ratios", draft.options)


def _state(
    draft: Draft, name: str, rows: Sequence[RiskGroupRow], horizon: float | None, topic: str
) -> None:
    known = [row for row in rows if not math.isnan(row.risk.estimate)]
    if len(known) < 2:
        return
    if len(known) > _MOST_GROUPS_STATED:
        known = [known[0], known[-1]]
    risks = []
    for row in known:
        group, cases = draft.options.labels(row.key.group), draft.nouns.cases(row.n)
        where = f"in the {group.removesuffix(' group')} group ({cases})"
        if group == row.key.group:
            scores = group if group.startswith("below") else f"of {group}"
            where = f"in the {cases} with scores {scores}"
        limits = draft.shares.limits(row.risk.ci_low, row.risk.ci_high)
        risks.append(f"{draft.shares.number(row.risk.estimate)} ({limits}) {where}")
    risk = draft.nouns.at_time("risk", horizon)
    text = f"with {draft.nouns.spoken(name)}, the observed {risk} was {series(risks)}"
    draft.state(Statement(text, topics=[topic, "risk group curves"]))


@section.register
def _curves(part: RiskGroupCurves, draft: Draft) -> None:
    event, is_survival = draft.nouns.event, not has_competing_events(draft)
    title, axis = f"Cumulative incidence of {event} by risk group", "Cumulative incidence"
    if is_survival:
        title, axis = "Kaplan-Meier curves by risk group", "Event-free probability"
    details = f"The numbers of {draft.nouns.units} at risk stand below the axis."
    if part.risks_by is not None:
        details += f" The groups are those of the risks at {draft.nouns.time(part.risks_by)}."
    steps = [Step(Place.GROUPS, f"the groups' curves were drawn by {incidence_estimator(draft)}")]
    if draft.options.horizon:  # the table of the risks then names the estimator
        steps = []
    if part.tests:
        test = "the log-rank test" + ("" if is_survival else " of the cause-specific hazards")
        pvalues = [
            f"{draft.style.p_equals(row.pvalue)} for {draft.nouns.spoken(row.key.condition)}"
            for row in part.tests
        ]
        details += f" By {test}, {series(pvalues)}."
        steps.append(Step(Place.GROUPS, f"risk groups were compared using {test}"))

    def figure() -> pd.DataFrame:
        points = draft.labelled(part.points(), by="panel").assign(x_label=time_axis(draft))
        if is_survival:
            points["y"] = points["y"].mask(points["kind"] == "curve", 1 - points["y"])
        return points

    draft.draw(
        "risk_groups",
        title,
        figure,
        axis,
        details,
        main=True,
        topic="risk group curves",
        methods=steps,
        style=draft.shares,
    )
