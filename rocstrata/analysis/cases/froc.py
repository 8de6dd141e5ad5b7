"""The FROC curves of detectors or of readers, and their sensitivities at LUNA16's seven rates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.analysis.estimates import interval_row
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.keys import Key
from rocstrata.inference.sample import Sample
from rocstrata.measures.froc import FROC_AT, LUNA16_RATES, froc_curve, tally_of_marks
from rocstrata.options import Options
from rocstrata.results.curves import FrocCurves
from rocstrata.results.layout import Layout

_POINTS = 400


def froc_curves(
    layout: Layout, estimates: Mapping[Key, CoreEstimate], options: Options
) -> FrocCurves:
    rows = []
    for key, estimate in estimates.items():
        for rate in LUNA16_RATES:
            measure = FROC_AT.numbered(rate)
            point, place = estimate.measured(measure), key.changed(measure=measure.name)
            rows.append(replace(interval_row(place, point, options), at=rate))
    samples = {key: [leaf.sample for leaf in item.leaves] for key, item in estimates.items()}
    return replace(mean_froc_curves(layout, samples), rows=rows)


def mean_froc_curves(layout: Layout, samples: Mapping[Key, Sequence[Sample]]) -> FrocCurves:
    """Without intervals. Each curve is the mean over its runs or readers."""
    return FrocCurves(layout, [], partial(_points, layout, samples))


def _points(layout: Layout, samples: Mapping[Key, Sequence[Sample]]) -> pd.DataFrame:
    asked = [layout.measure.at] if layout.measure.at > 0 else []
    rates = np.geomspace(min(*LUNA16_RATES, *asked), max(*LUNA16_RATES, *asked), _POINTS)
    frames = []
    for key, of_key in samples.items():
        curves = [froc_curve(tally_of_marks(sample).table) for sample in of_key]
        sensitivity = np.mean([np.interp(rates, *curve) for curve in curves], axis=0)
        frames.append(pd.DataFrame({"series": key.condition, "x": rates, "y": sensitivity}))
    return pd.concat(frames, ignore_index=True)
