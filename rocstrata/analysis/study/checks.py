"""The checks on a study: its neighbor counts, its two folds, and its two sources of neighbors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.crisp import compare
from rocstrata.analysis.design import place_cells
from rocstrata.arrays import Floats, Ints
from rocstrata.inference.keys import Key
from rocstrata.io.shapes.model import Cases
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.measures.curve import AUC
from rocstrata.measures.scores import compare_auc
from rocstrata.options import Options
from rocstrata.results import Results, Row
from rocstrata.results.estimates import Estimates
from rocstrata.results.study import FOLDS, SCHEMES, Folds, NeighborCounts, Schemes
from rocstrata.roc.models import roc_model

_QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_OF_STRATA = (
    *("bins", "measure", "model", "inference", "threshold", "prevalence", "adjust", "alternative"),
    *("min_cases", "confidence_level"),
)


def neighbor_counts(results: Results, counts: Sequence[Ints]) -> NeighborCounts:
    """`counts` has each case's, for each condition."""
    layout, rows = results.of_kind(Estimates)[0].layout, {}
    for line, codes, count in zip(layout.lines, layout.strata.codes, counts, strict=True):
        strata = [count[codes == i] for i in range(len(line) - 1)]
        for key, own in zip(line, [*strata, count], strict=True):
            mean = float(own.mean()) if len(own) else math.nan
            rows[key] = Row(place_cells(key) | {"n": len(own), "mean_neighbors": mean}, key)
    return NeighborCounts(layout, rows)


def compare_folds(
    known: TrainingSet, fold: Ints, scores: Mapping[str, Floats], options: Options
) -> Folds:
    tests, features = [], []
    for name, score in scores.items():
        result = compare_auc(
            known.truth[:, 0] == 1,
            *(np.where(fold == side, score, np.nan) for side in (0, 1)),
            model=options.model,
            inference=options.inference,
            cluster=known.cluster,
        )
        cells = {"test": "folds", "condition": name, "df": math.nan}
        cells |= {c: getattr(result, c) for c in ("statistic", "pvalue", "reason", "inference")}
        cells |= {"auc_a": result.auc_x, "auc_b": result.auc_y}
        tests.append(Row(cells, Key(name), method=result.record))
    for side, label in enumerate(FOLDS):
        for name, own in zip(known.features, known.points[fold == side].T, strict=True):
            cells = {"feature": name, "fold": label, "mean": own.mean(), "sd": own.std(ddof=1)}
            features.append(Row(cells | {c: np.quantile(own, q) for c, q in _QUANTILES.items()}))
    return Folds(replace(AUC, model=roc_model(options.model)).title, tests, features)


def compare_schemes(results: Results, others: Cases, options: Options) -> Schemes:
    """`others` has the reliabilities by neighbors from the fold that was not asked for."""
    kept = {name: getattr(options, name) for name in _OF_STRATA}
    other = compare(others, Options(**kept, given=tuple(set(kept) & set(options.given))))
    by_scheme = {
        scheme: results if dependent == options.training_dependent else other
        for dependent, scheme in SCHEMES.items()
    }
    rows = {
        f"scheme_{table}": [
            Row({"scheme": scheme, **row.cells}, row.key, row.versus, row.method)
            for scheme, own in by_scheme.items()
            for row in own.rows.get(table, [])
            if row.get("family", "strata") == "strata"
        ]
        for table in ("estimates", "comparisons", "tests")
    }
    return Schemes({scheme: own.of_kind(Estimates)[0] for scheme, own in by_scheme.items()}, rows)
