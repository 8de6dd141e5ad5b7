"""Reliability as a filter, beside the filter that the score's own confidence gives for free."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.cutoffs import Chosen
from rocstrata.analysis.estimates import limits_of
from rocstrata.analysis.outcomes import distance_from, threshold_of
from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.results import Row
from rocstrata.results.curves import Filtered
from rocstrata.results.layout import Cutoff


def filtered(view: View, cutoffs: Sequence[Chosen]) -> Filtered:
    layout, rows = view.layout, []
    if not layout.strata.cuts:
        raise InputError(
            "--filter cuts on the reliability. Pass --reliability COLUMN, without --by."
        )
    for key in (line[-1] for line in layout.lines):
        whole, reading, _ = view.groups[key]
        threshold = threshold_of(reading, cutoffs)
        confidence = distance_from(threshold, reading)
        ranked = np.append(np.sort(confidence[whole.members])[::-1], math.inf)
        cuts = {"none": whole.members}
        for code, name in reversed(list(enumerate(layout.strata.cuts))):
            cuts[name] = whole.members & (view.codes(key) <= code)
        for cut, shown in cuts.items():
            control = confidence >= ranked[np.count_nonzero(shown) - 1]
            for name, kept in (("reliability", shown), ("confidence", control)):
                cells = {"condition": key.condition, "cut": cut, "filter": name}
                rows.append(Row(cells | _accuracy(view, key, kept, threshold), key))
    return Filtered(layout, rows, cutoffs[0] if cutoffs else Cutoff("0.5"))


def _accuracy(view: View, key: Key, kept: Bools, threshold: float) -> dict[str, object]:
    whole, reading, _ = view.groups[key]
    part = whole.within(kept)
    low, high, _ = limits_of(part, view.options)
    cells: dict[str, object] = {"n": part.n, "share": part.n / max(whole.n, 1)}
    cells |= {"status": str(part.status), "reason": part.reason}
    cells["auc"] = part.value if view.measure.is_area else math.nan
    cells |= {"measure": key.measure, "estimate": part.value, "ci_low": low, "ci_high": high}
    for measure in (SENSITIVITY, SPECIFICITY):
        share = replace(measure, threshold=threshold, sign=reading.sign)(part.sample)
        low, high, _ = limits_of(share, view.options)
        cells |= {
            measure.name: share.value,
            f"{measure.name}_low": low,
            f"{measure.name}_high": high,
        }
    return cells
