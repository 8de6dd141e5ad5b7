"""The bootstrap of a reader study, as a cross-check of its analysis of variance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis import bootstrap
from rocstrata.analysis.design import hypothesis_of
from rocstrata.analysis.readers.panel import Panel
from rocstrata.arrays import Floats
from rocstrata.inference.keys import Key
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.runs import Bootstrap, Resampled


def cross_check(panel: Panel, result: MeasureResult) -> Bootstrap:
    """Resample readers and cases, or whichever of them is not fixed."""
    options = panel.options
    used = {(part, key): part.estimates[key] for part in panel.averaged for key in panel.used}
    resampled: Resampled = "readers"
    resamples = np.repeat(
        [[estimate.value] for estimate in used.values()], options.bootstrap, axis=1
    )
    if options.fixed != "cases":
        resamples, resampled = bootstrap.resample(list(used.values()), options)
    if options.fixed is None:
        resampled = "readers and clusters" if resampled == "clusters" else "readers and cases"
    by_reading, by_reader = dict(zip(used, resamples, strict=True)), _weights_of_readers(panel)

    def means_of(part: Panel, readings: Sequence[Key]) -> Floats:
        if readings[0] in panel.standalone.values():
            readings, means = readings[:1], by_reading[part, readings[0]]
        else:
            weights = np.array([by_reader[key.reader] for key in readings])
            values = np.where(weights > 0, [by_reading[part, key] for key in readings], 0)
            means = (weights * values).sum(axis=0)
        link = part.estimates[readings[0]].rule.link
        return np.asarray(np.clip(means + _shifts_by_runs(part, readings), link.low, link.high))

    def draws_of(readings: Sequence[Key]) -> Floats:
        return panel.from_means(np.array([means_of(part, readings) for part in panel.averaged]))

    level, rows = options.confidence_level, []
    for key, readings in panel.means.items():
        named = key.changed(condition=key.reader or key.condition, reader=None)
        rows.append(bootstrap.estimate_row(named, panel.mean(readings), draws_of(readings), level))
    hypothesis = hypothesis_of(panel.measure, options)
    for pair in (row for family in result.families for row in family.tested):
        means = panel.scope_of(pair.key, pair.versus)
        values = {key: panel.mean(means[key]) for key in (pair.key, pair.versus)}
        draws = {key: draws_of(means[key]) for key in values}
        rows.append(bootstrap.pair_row(pair, values, draws, hypothesis, level))
    if cutoff := result.layout.cutoff:
        rows = [replace(row, cutoff=cutoff.label) for row in rows]
    is_ratio = any(family.is_ratio for family in result.families)
    return Bootstrap(result.layout, rows, resampled, hypothesis, is_ratio)


def _shifts_by_runs(panel: Panel, readings: Sequence[Key]) -> Floats:
    """How far drawing the runs moves a mean, beyond what drawing the cases has done."""
    options = panel.options
    name = next(name for name, keys in panel.means.items() if keys == list(readings))
    # Each mean has runs of its own, which the two rates of a ratio share.
    rng = np.random.default_rng([options.seed, *f"{name.condition} {name.reader}".encode()])
    shifts = np.zeros(options.bootstrap)
    for excess, deviations in panel.run_variances[name].values():
        runs = len(deviations)
        copies = rng.multinomial(runs, np.full(runs, 1 / runs), options.bootstrap)
        # In the order of their labels, so that the order of the rows does not count.
        order = np.argsort(list(panel.by_run[name]))
        shifts += copies @ (deviations if options.fixed == "cases" else excess)[order]
    return shifts


def _weights_of_readers(panel: Panel) -> dict[str | None, Floats]:
    """Each reader's weight in each resample. Nested readers are drawn within their modality."""
    options, weights = panel.options, dict[str | None, Floats]()
    rng = np.random.default_rng(options.seed)
    # In the order of their names, so that the order of the rows does not count.
    pools = {
        tuple(sorted(str(key.reader) for key in readings))
        for readings in panel.by_modality.values()
    }
    for readers in sorted(pools):
        size = len(readers)
        copies = rng.multinomial(size, np.full(size, 1 / size), options.bootstrap).T
        weight = np.ones_like(copies) / size if options.fixed == "readers" else copies / size
        weights.update(zip(readers, weight, strict=True))
    return weights
