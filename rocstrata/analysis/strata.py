"""Split cases into strata: by reliability, by uncertainty, or by columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Shared
from rocstrata.errors import InputError
from rocstrata.inference.keys import ALL
from rocstrata.io.labels import range_names
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.reliability.bins import assign_bins, bin_edges
from rocstrata.results.layout import Strata

_QUANTILE_BINS = 4


def strata_of(cases: Cases, options: Options) -> list[Strata]:
    readings = cases.readings
    groups = {
        column: [_marked(reading.groups[column], reading.score) for reading in readings]
        for column in cases.factors
    }
    if not groups:
        Situation.NO_FACTOR.check(options)
    factors = dict(cases.factors)
    if options.shared:
        for column, codes in groups.items():
            groups[column], factors[column] = _unshared_groups(
                readings, codes, factors[column], options.shared
            )
    if options.dataset:
        return [_datasets(cases, groups)]
    by_factor = find_strata([r.reliability for r in readings], groups, factors, options)
    if options.sites:
        Situation.SITES.check(options)
        return [
            replace(strata, are_sites=strata.factor in cases.columns["sites"])
            for strata in by_factor
        ]
    return [replace(strata, shared=options.shared) for strata in by_factor]


def _datasets(cases: Cases, groups: dict[str, list[Ints]]) -> Strata:
    ((column, names),) = cases.factors.items()
    if cases.has_reliability:
        raise InputError("Data sets have no strata by reliability. Pass --reliability none.")
    if cases.outcome == "binary" and len(cases.tasks) < 2:
        codes = np.max(groups[column], axis=0)
        has_positives, has_negatives = (
            set(codes[rows].tolist()) for rows in (cases.truth > 0, cases.truth < 1)
        )
        if has_positives and has_negatives and not has_positives & has_negatives:
            side = "negatives" if len(has_negatives) <= len(has_positives) else "positives"
            raise InputError(
                f"Each value of '{column}' has cases of one class alone. To set each against all "
                f"the {side}, as for out-of-distribution data, add --shared {side}."
            )
    return replace(_by_column(column, names, groups[column]), are_datasets=True)


def is_shared(reading: Reading, side: Shared) -> Bools:
    return np.asarray(reading.truth == (side == "positives"))


def _unshared_groups(
    readings: Sequence[Reading], codes: list[Ints], names: list[str], shared: Shared
) -> tuple[list[Ints], list[str]]:
    """The groups of the class that is not shared. A case of the shared class is in no group."""
    codes = [
        np.where(is_shared(r, shared), -2, groups)
        for r, groups in zip(readings, codes, strict=True)
    ]
    kept = np.unique(np.concatenate([groups[groups >= 0] for groups in codes]))
    if not len(kept):
        other = "negatives" if shared == "positives" else "positives"
        raise InputError(
            f"--shared {shared} needs groups among the {other}, and they have none. Pass "
            f"--shared {other}."
        )
    renumbered = [np.where(groups < 0, groups, np.searchsorted(kept, groups)) for groups in codes]
    return renumbered, [names[k] for k in kept]


def _marked(codes: Ints, score: Floats) -> Ints:
    """A blank counts as one only where there is a score."""
    return np.where(np.isnan(score), -2, codes) if (codes < 0).any() else codes


def find_strata(
    reliabilities: Sequence[Floats | None],
    groups: dict[str, list[Ints]],
    factors: dict[str, list[str]],
    options: Options,
) -> list[Strata]:
    """`groups` has each factor's codes for each reading: −1 for a blank, and −2 for no score."""
    known = [values for values in reliabilities if values is not None]
    if options.by:
        if known or options.bins:
            raise InputError(
                "Strata come from --by or from the reliability, not both. For the reliability "
                "strata of one group, use --where."
            )
        check_limit("factors", len(factors), "Pass fewer --by.")
        return [_by_column(column, names, groups[column]) for column, names in factors.items()]
    if not known:
        if options.bins:
            raise InputError("--bins needs a reliability column. Pass --reliability COLUMN.")
        return []
    bins = _parse_bins(options.bins)
    if options.uncertainty:
        strata = _by_uncertainty(known, _QUANTILE_BINS if bins is None else bins)
    else:
        strata = _by_reliability(known, bins)
    return [replace(strata, asked_bins=bins) if isinstance(bins, int) else strata]


def _by_column(column: str, labels: list[str], codes: list[Ints]) -> Strata:
    renamed = f"{column} = {ALL}" if ALL in labels else ""
    names = [renamed if name == ALL else name for name in labels]
    strata = Strata(names, codes, column, column, renamed=renamed)
    if not any((of_reading == -1).any() for of_reading in codes):
        return strata
    missing = "(missing)" if "missing" in names else "missing"
    codes = [np.where(of_reading == -1, len(names), of_reading) for of_reading in codes]
    return replace(strata, names=[*names, missing], codes=codes, missing=missing)


def _by_reliability(values: list[Floats], bins: int | list[float] | None) -> Strata:
    edges = bin_edges(bins, np.concatenate(values))
    assigned = [assign_bins(of_reading, edges) for of_reading in values]
    names = assigned[0][1]
    cuts = []
    for name in names[:-1]:
        lowest = "0" if name.startswith("below") else name.split("-")[0]
        cuts.append(f"r ≥ {lowest}")
    return Strata(
        names, [codes for codes, _ in assigned], "Reliability", by_reliability=True, cuts=cuts
    )


def _by_uncertainty(values: list[Floats], bins: int | list[float]) -> Strata:
    pooled = np.concatenate(values)
    pooled = pooled[~np.isnan(pooled)]
    check_limit(
        "strata", bins if isinstance(bins, int) else len(bins) + 1, "Pass a smaller --bins."
    )
    edges = np.unique(bins)
    if isinstance(bins, int) and len(pooled):
        edges = np.unique(np.quantile(pooled, np.arange(1, bins) / bins, method="higher"))
        edges = edges[edges > pooled.min()]
    if not (len(edges) and len(pooled)):
        raise InputError("--uncertainty needs values that vary, and at least 2 bins.")
    digits = next(d for d in range(3, 18) if len({f"{edge:.{d}g}" for edge in edges}) == len(edges))
    shown = [f"{edge:.{digits}g}" for edge in edges]
    names = range_names(shown)
    codes = [
        np.where(np.isnan(of_reading), len(names), np.searchsorted(edges, of_reading, "right"))
        for of_reading in values
    ]
    cuts = [*(f"below {edge}" for edge in shown), "any"]
    if len(pooled) < sum(map(len, values)):
        return Strata([*names, "missing"], codes, "Uncertainty", missing="missing", cuts=cuts)
    return Strata(names, codes, "Uncertainty", cuts=cuts)


def _parse_bins(text: str | None) -> int | list[float] | None:
    if text is None:
        return None
    try:
        if text.strip().isdigit():
            return int(text)
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"--bins takes edges such as 0.8,0.9 or a number of bins, not '{text}'."
        ) from None
