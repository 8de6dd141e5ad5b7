"""What is said of follow-up and of verification."""

import math

import pandas as pd

from rocstrata.phrases import counted, listing, series
from rocstrata.results import AtHorizon
from rocstrata.results.follow_up import AreaOverTime, Unobserved
from rocstrata.sections.draft import Draft, section


@section.register
def _at_horizon(part: AtHorizon, draft: Draft) -> None:
    if math.isfinite(part.horizon):
        draft.when = f"time {part.horizon:g}"
    for inner in part.parts:
        draft.add(inner)
    draft.when = ""


@section.register
def _unobserved(part: Unobserved, draft: Draft) -> None:
    if part.horizon is None:
        _verification(part, draft)
    else:
        _follow_up(part, part.horizon, draft)
    if rare := [row.fewest_verified for row in part.heavy if row.fewest_verified is not None]:
        draft.warn(
            f"A few cases decide the result: where at most half were verified, one class has "
            f"{counted(min(rare), 'verified case')}. Intervals and tests are rough. "
            "Verify more cases."
        )
    elif part.heavy:
        worst = max(part.heavy, key=lambda row: row.share)
        when = "" if part.horizon is None else f" at time {part.horizon:g}"
        remedy = "Verify more cases" if part.horizon is None else "Pass an earlier --horizon"
        draft.warn(
            f"A few cases decide the result{when}: weights reach {worst.weight:.0f}, and "
            f"one case is {worst.share:.0%} of its class. Intervals may be too narrow. "
            f"{remedy}."
        )


def _verification(part: Unobserved, draft: Draft) -> None:
    unverified = counted(part.counts["n_unverified"], "case")
    columns = [draft.label(column) for column in part.verified_by]
    draft.account(f"Not verified: {unverified}. The others are weighted by {listing(columns)}.")
    draft.describe(
        f"As {unverified} had no verified truth, each verified case was weighted by one over the "
        f"share that was verified among those with its {listing(columns, quote=False)} "
        f"({draft.cite('Begg and Greenes 1983', 'Alonzo and Pepe 2005')}). That assumes that "
        "nothing else decided who was verified. Variances included that of the weights"
    )


def _follow_up(part: Unobserved, horizon: float, draft: Draft) -> None:
    counts = [counted(part.counts["n_events"], "event")]
    if part.counts["n_competing"]:
        counts.append(counted(part.counts["n_competing"], "competing event"))
    counts.append(counted(part.counts["n_censored"], "censored case"))
    when = f"By time {horizon:g}" if math.isfinite(horizon) else "In all"
    draft.account(f"{when}, there were {series(counts)}.")
    draft.describe(f"{when}, there were {series(counts)}")
    if math.isfinite(horizon):
        draft.describe(
            "At a horizon, cases with the event were positive, and those with a competing event or "
            "with none by then negative. Each was weighted by one over its Kaplan-Meier chance of "
            "not being censored, within the group that was evaluated "
            f"({draft.cite('Blanche et al. 2013', 'Gerds and Schumacher 2006')}). Variances "
            "included that of the weights"
        )
    at_time = f"At time {horizon:g}, censoring" if math.isfinite(horizon) else "Censoring"
    if part.strata > 1:
        draft.describe(
            f"{at_time} was estimated within quintiles of the score. Where there were several "
            "models, that score was the combination of their ranks that best predicted censoring. "
            "Quintiles were merged where too few cases remained at risk. Within each, censoring "
            "was assumed to be unrelated to risk"
        )
    elif math.isfinite(horizon):
        draft.describe(f"{at_time} was taken as unrelated to risk")
    if part.strata == 1:
        draft.warn(
            f"{at_time} could not be estimated within quintiles of the score, as too few cases "
            "remain at risk. It was taken as unrelated to risk. Pass an earlier --horizon."
        )


@section.register
def _area_over_time(part: AreaOverTime, draft: Draft) -> None:
    title = "The area under the ROC curve for an event by each time"
    details = (
        f"Up to two curves have their pointwise {draft.style.level} bands. The scores are those of "
        "the last horizon."
    )

    def figure() -> pd.DataFrame:
        points = draft.labelled(part.points(), "series")
        if part.risks_by is not None:
            points["series"] += f" (risk by {part.risks_by:g})"
        return points.assign(panel="", kind="curve", x_label="Time")

    draft.draw("over_time", title, figure, "AUC", details)
