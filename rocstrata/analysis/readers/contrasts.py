"""Differences between modalities, or between a model and the readers: in all, and by group."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis import bootstrap
from rocstrata.analysis.design import Overall, adjusted, compare_family, hypothesis_of
from rocstrata.analysis.readers.design import Panel, Sum, anova_of, overall_of
from rocstrata.analysis.readers.readings import readings_of
from rocstrata.arrays import Floats
from rocstrata.inference.keys import Key
from rocstrata.results import Part, Row
from rocstrata.results.comparisons import Bootstrap, Drawn
from rocstrata.results.layout import Strata
from rocstrata.results.readers import ReaderContrasts, ReaderGroups, ReaderInteractions

_NO_INTERACTION = "this design has no such test, or fewer than two groups share two readers"


def contrasts_of(panels: Sequence[Panel]) -> ReaderContrasts:
    first, families, tests, components = panels[0], [], [], []
    for panel in panels:
        for family in panel.families():
            families.append(compare_family(panel, family).pairs)
        for scope, sides in panel.scopes.items() if panel.has_anova else ():
            place = {"condition": scope}
            tests.append(_test_row("modality", panel, panel.overall(list(sides))) | place)
            anova = panel.anova(list(sides.values()), on_logs=panel.is_ratio)
            for name, value in anova.components.items():
                components.append(Row(place | {"component": name, "value": value} | panel.columns))
    # A factor's groups are adjusted as one family.
    rows = [row for family in families for row in family.rows]
    hypothesis = hypothesis_of(first.measure, first.options)
    together = (
        replace(families[0], kind=first.kind)
        if len(families) == 1
        else adjusted(first.kind, rows, hypothesis, first.options)
    )
    return ReaderContrasts(readings_of(first), together, tests, components)


def of_groups(strata: Strata, panels: Sequence[Panel], *, by_reader: bool) -> Iterator[Part]:
    yield ReaderGroups(strata, [readings_of(panel) for panel in panels])
    modalities = list(dict.fromkeys(modality for panel in panels for modality in panel.lines))
    tested = [p for p in panels if p.place.group != strata.missing and list(p.lines) == modalities]
    if not tested:
        return
    first, contrasts, rows = tested[0], contrasts_of(tested), []
    yield contrasts
    for x, y in (pair for family in first.families() for pair in family.pairs):
        found = _interaction(tested, x.condition, y.condition, by_reader=by_reader)
        row = _test_row("interaction", first, found or Overall())
        row |= {"group": None, "condition_x": x.condition, "condition_y": y.condition}
        rows.append(row if found else row | {"reason": _NO_INTERACTION})
    if rows:
        yield ReaderInteractions(strata, contrasts, rows)


def _test_row(name: str, panel: Panel, found: Overall) -> Row:
    statistic, df, pvalue = found.test
    cells = {"test": name, **panel.columns, "statistic": statistic, "df": df, "df2": found.df2}
    lines = [line for sides in panel.scopes.values() for line in sides.values()]
    reason = panel.why_no_interval(*lines) if math.isnan(pvalue) else ""
    return Row(cells | {"pvalue": pvalue, "reason": reason, "inference": "classical"})


def _interaction(panels: Sequence[Panel], x: str, y: str, *, by_reader: bool) -> Overall | None:
    """Groups take the place of modalities, and each reader's difference that of an estimate."""
    first, lines = panels[0], []
    for panel in panels:
        keys = [panel.place.changed(condition=name) for name in (x, y)]
        lines.append([panel.sides_of(*keys)[key] for key in keys])
    has_own_readers = first.nested and not first.standalone
    if len(panels) < 2 or (has_own_readers and (by_reader or len(panels) > 2)):
        return None
    if has_own_readers:
        # Nested readers have no difference between modalities, but one between two groups.
        by_row = [_differences(*groups, matched=False) for groups in zip(*lines, strict=True)]
    else:
        by_row = [_differences(*sides, matched=True) for sides in lines]
    nested = has_own_readers or by_reader
    shared = [reader for reader in by_row[0] if all(reader in own for own in by_row)]
    rows = [[own[reader] for reader in (own if nested else shared)] for own in by_row]
    if min(map(len, rows)) < 2:
        return None
    return overall_of(anova_of(panels, rows, nested=nested, on_logs=first.is_ratio))


def _differences(x: list[Key], y: list[Key], *, matched: bool) -> dict[str | None, Sum]:
    """By reader. Lines that are `matched` are in one order, and the first may be the model's."""
    pairs = [(a, b) for a in x for b in y if a.reader == b.reader]
    return {b.reader: {a: 1, b: -1} for a, b in (zip(x, y, strict=True) if matched else pairs)}


def cross_check(panel: Panel, contrasts: ReaderContrasts) -> Bootstrap:
    """The bootstrap of readers and cases, or of whichever is not fixed."""
    options, pairs = panel.options, contrasts.pairs
    used = {(part, key): part.estimates[key] for part in panel.averaged for key in panel.used}
    drawn: Drawn = "readers"
    found = np.repeat([[estimate.value] for estimate in used.values()], options.bootstrap, axis=1)
    if options.fixed != "cases":
        found, drawn = bootstrap.resample(list(used.values()), options)
    if options.fixed is None:
        drawn = "readers and clusters" if drawn == "clusters" else "readers and cases"
    by_reading, shares = dict(zip(used, found, strict=True)), _shares_of_readers(panel)

    def means_of(part: Panel, line: Sequence[Key]) -> Floats:
        if line[0] in panel.standalone.values():
            line, means = line[:1], by_reading[part, line[0]]
        else:
            weights = np.array([shares[key.reader] for key in line])
            values = np.where(weights > 0, [by_reading[part, key] for key in line], 0)
            means = (weights * values).sum(axis=0)
        link = part.estimates[line[0]].rule.link
        return np.asarray(np.clip(means + _shifts_by_runs(part, line), link.low, link.high))

    def draws_of(line: Sequence[Key]) -> Floats:
        return panel.from_means(np.array([means_of(part, line) for part in panel.averaged]))

    level, rows = options.confidence_level, []
    for key, line in panel.means.items():
        named = key.changed(condition=key.reader or key.condition)
        row = bootstrap.estimate_row(named, panel.mean(line), draws_of(line), level)
        rows.append((named.condition, row | panel.cutoff_cells))
    for keys in ((pair.key, pair.versus) for pair in pairs.tested):
        sides = panel.sides_of(*keys)
        values = {key: panel.mean(sides[key]) for key in keys}
        draws = {key: draws_of(sides[key]) for key in keys}
        row = bootstrap.pair_row(
            keys, values, draws, pairs.hypothesis, level, is_ratio=pairs.is_ratio
        )
        rows.append((" vs ".join(key.condition for key in keys), row | panel.cutoff_cells))
    quantity = f"mean {contrasts.panel.quantity}"
    return Bootstrap(quantity, rows, drawn, pairs.hypothesis, pairs.is_ratio)


def _shifts_by_runs(panel: Panel, line: Sequence[Key]) -> Floats:
    """How far drawing the runs moves a mean, beyond what drawing the cases has done."""
    options = panel.options
    name = next(name for name, own in panel.means.items() if own == list(line))
    # Each mean has runs of its own, which the two rates of a ratio share.
    rng = np.random.default_rng([options.seed, *f"{name.condition} {name.reader}".encode()])
    shifts = np.zeros(options.bootstrap)
    for excess, spread in panel.spreads[name].values():
        runs = len(spread)
        copies = rng.multinomial(runs, np.full(runs, 1 / runs), options.bootstrap)
        # In the order of their labels, so that the order of the rows does not count.
        order = np.argsort(list(panel.by_run[name]))
        shifts += copies @ (spread if options.fixed == "cases" else excess)[order]
    return shifts


def _shares_of_readers(panel: Panel) -> dict[str | None, Floats]:
    """Each reader's weight in each resample. Nested readers are drawn within their modality."""
    options, found = panel.options, dict[str | None, Floats]()
    rng = np.random.default_rng(options.seed)
    # In the order of their names, so that the order of the rows does not count.
    pools = {tuple(sorted(str(key.reader) for key in line)) for line in panel.lines.values()}
    for readers in sorted(pools):
        size = len(readers)
        copies = rng.multinomial(size, np.full(size, 1 / size), options.bootstrap).T
        shares = np.ones_like(copies) / size if options.fixed == "readers" else copies / size
        found.update(zip(readers, shares, strict=True))
    return found
