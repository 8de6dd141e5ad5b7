"""The area at each time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.analysis.estimates import limits_of
from rocstrata.analysis.follow_up import follow_up_in
from rocstrata.inference.ipcw import EVENT
from rocstrata.io.shapes.model import Cases
from rocstrata.options import Options
from rocstrata.roc.models import EMPIRICAL

_POINTS = 25


def areas_over_time(cases: Cases, options: Options) -> pd.DataFrame:
    """Of each condition's first reading, from a tenth of the events to most of the follow-up."""
    rows = []
    for name in cases.conditions:
        reading = next(reading for reading in cases.readings if reading.condition == name)
        outcome = follow_up_in(reading)
        time, whole = outcome.time, outcome.unweighted_sample(cases.cohort, reading.score)
        if not (outcome.status == EVENT).any():
            continue
        first = np.quantile(time[outcome.status == EVENT], 0.1)
        last = max([np.quantile(time, 0.85), *options.horizon])
        for horizon in np.linspace(first, last, _POINTS):
            at = outcome.at(horizon)
            area = EMPIRICAL.estimate(at.weighted(replace(whole, truths=at.truth, outcome=at)))
            low, high, _ = limits_of(area, options)
            rows.append({"series": name, "x": horizon, "y": area.value, "low": low, "high": high})
    return pd.DataFrame(rows, columns=["series", "x", "y", "low", "high"])
