"""From the arrays that `estimate` takes to an outcome that is known for some cases only."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from rocstrata.arrays import as_labels, as_vector, check_aligned, unwrapped
from rocstrata.choices import Censoring
from rocstrata.errors import InputError, check_choice, listing
from rocstrata.inference.ipcw import FollowUp
from rocstrata.inference.ipw import PartlyVerified
from rocstrata.inference.unknown import PartlyKnown


def partly_known(
    truth: Any,
    time: Any,
    horizon: float | None,
    positive: Any,
    censored: Any,
    verification: Any,
    censoring: Censoring | None,
) -> PartlyKnown | None:
    if time is None and horizon is not None:
        raise InputError("A horizon needs follow-up. Pass time.")
    if censoring is not None:
        check_choice("censoring", censoring, get_args(Censoring))
        if time is None:
            raise InputError("censoring needs follow-up. Pass time.")
    if time is not None and verification is not None:
        raise InputError("Follow-up takes no verification. Leave it out.")
    check_aligned(truth=truth, time=time, verification=verification)
    if time is not None:
        return replace(_follow_up(truth, time, horizon, positive, censored), censoring=censoring)
    if verification is None:
        return None
    values = as_vector(truth, "truth")
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError("With verification, truth holds 1, 0, or NaN for an unverified case.")
    columns = np.asarray(unwrapped(verification)).reshape(len(values), -1).T
    return PartlyVerified.of(
        values == 1, ~np.isnan(values), [as_labels(column, "verification")[0] for column in columns]
    )


def _follow_up(
    status: Any, time: Any, horizon: float | None, positive: Any, censored: Any
) -> FollowUp:
    times = as_vector(time, "time")
    if not len(times) or not (is_time := np.isfinite(times) & (times >= 0)).all():
        where = f", but position {np.argmin(is_time)} has none" if len(times) else ""
        raise InputError(f"Each case needs a time of 0 or more{where}.")
    codes, labels = as_labels(status, "truth")
    if (
        len(labels) > 1
        and not (positive in labels and censored in labels)
        and (positive, censored) == (1, 0)
    ):
        raise InputError(
            f"The statuses are {listing(map(str, labels))}. Name the event with positive, and no "
            "event yet with censored."
        )
    is_event, is_censored = (
        np.array([x == own for x in labels])[codes] for own in (positive, censored)
    )
    outcome = FollowUp.of(times, is_event, is_censored)
    if horizon is None:
        return outcome
    outcome.check_horizon(horizon)
    return outcome.at(horizon)
