"""The default model gives way to the empirical curve where it does not fit."""

import numpy as np

from rocstrata.inference.average import mean
from rocstrata.measures.measure import Measure
from rocstrata.roc.models import roc_model
from rocstrata.roc.trust import BIAS_THAT_MATTERS, Misfit, misfit_of
from rocstrata.unsplit.analysis.crisp.grid import Samples


def find_misfits(samples: Samples, measures: list[Measure]) -> list[Misfit]:
    """The conditions whose fitted area is biased, unless the user asked for the fit."""
    options = samples.options
    # Habas et al. define their strata by A_z, and ROCKIT's tests of TPF are of the fitted curve.
    needs_the_fit = any(strata.by_reliability for strata in samples.factors) or options.at_fpf
    is_fitted = options.model != "empirical" and any("model" in m.needs for m in measures)
    if "model" in options.given or needs_the_fit or not is_fitted:
        return []
    found, estimate = [], roc_model(options.model).estimate
    for condition in samples.cases.conditions:
        readings = [r for r in samples.cases.readings if r.condition == condition]
        fits = [estimate(samples.whole(reading)) for reading in readings]
        fits = [fit for fit in fits if np.isfinite(fit.value)]
        if not fits:
            continue
        whole, bias = mean(fits), float(np.mean([misfit_of(fit) for fit in fits]))
        if abs(bias) > BIAS_THAT_MATTERS * whole.se:
            empirical = float(np.mean([fit.empirical for fit in fits]))
            found.append(Misfit(condition, whole.value, empirical, abs(bias) / whole.se))
    return found
