"""The checks on a study: its neighbor counts, its two folds, and its two sources of neighbors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.arrays import rockit_comparison
from rocstrata.analysis.driver import analyze
from rocstrata.arrays import Floats, Ints
from rocstrata.inference.comparison import with_side_named
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.io.shapes.arrays import Arrays, cases_from_arrays
from rocstrata.io.shapes.model import Cases
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.measures.curve import AUC
from rocstrata.options import Options
from rocstrata.results import Results
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import ComparisonRow, TestRow
from rocstrata.results.study import (
    FOLDS,
    SCHEMES,
    FeatureRow,
    Folds,
    NeighborCounts,
    NeighborsRow,
    SchemeRow,
    Schemes,
)
from rocstrata.roc.models import roc_model

_OF_STRATA = (
    *("bins", "measure", "model", "inference", "threshold", "prevalence", "adjust", "alternative"),
    *("min_cases", "confidence_level"),
)


def neighbor_counts(results: Results, counts: Sequence[Ints]) -> NeighborCounts:
    """`counts` has each case's, for each condition."""
    layout, rows = results.of_kind(MeasureResult)[0].layout, {}
    for overall, codes, count in zip(layout.overall, layout.strata.codes, counts, strict=True):
        strata = [count[codes == i] for i in range(len(layout.strata.names))]
        for key, neighbors in zip(layout.line_of(overall), [*strata, count], strict=True):
            mean = float(neighbors.mean()) if len(neighbors) else math.nan
            rows[key] = NeighborsRow(key=key, n=len(neighbors), mean_neighbors=mean)
    return NeighborCounts(layout, rows)


def compare_folds(
    known: TrainingSet, fold: Ints, scores: Mapping[str, Floats], options: Options
) -> Folds:
    tests, features = [], []
    for name, score in scores.items():
        by_fold = {label: np.where(fold == side, score, np.nan) for side, label in enumerate(FOLDS)}
        asked = Options(model=options.model)
        cases = cases_from_arrays(
            Arrays(known.truth[:, 0] == 1, by_fold, cluster=known.cluster), asked
        )
        result = rockit_comparison(cases, asked, Hypothesis(options.inference))
        tests.append(
            TestRow(
                key=Key(name, group=""),
                test="folds",
                auc_a=result.value_x,
                auc_b=result.value_y,
                statistic=result.statistic,
                pvalue=result.pvalue,
                reason=with_side_named(result.reason, *(f"fold {label}" for label in FOLDS)),
                record=result.record,
            )
        )
    for side, label in enumerate(FOLDS):
        for name, values in zip(known.features, known.points[fold == side].T, strict=True):
            low, q1, median, q3, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
            quantiles = {"min": low, "q1": q1, "median": median, "q3": q3, "max": high}
            mean, sd = values.mean(), values.std(ddof=1)
            features.append(FeatureRow(feature=name, fold=label, mean=mean, sd=sd, **quantiles))
    return Folds(replace(AUC, model=roc_model(options.model)).title, tests, features)


def compare_schemes(results: Results, others: Cases, options: Options) -> Schemes:
    """`others` has the reliabilities by neighbors from the fold that was not asked for."""
    kept = {name: getattr(options, name) for name in _OF_STRATA}
    other = analyze(others, Options(**kept, given=tuple(set(kept) & set(options.given))))
    by_scheme = {
        scheme: results if dependent == options.training_dependent else other
        for dependent, scheme in SCHEMES.items()
    }
    rows: dict[str, list[SchemeRow]] = {}
    for table in ("estimates", "comparisons", "tests"):
        rows[f"scheme_{table}"] = [
            SchemeRow(scheme=scheme, row=row)
            for scheme, of_scheme in by_scheme.items()
            for row in of_scheme.rows[table]
            if not isinstance(row, ComparisonRow) or row.family == "strata"
        ]
    first = {scheme: of_scheme.of_kind(MeasureResult)[0] for scheme, of_scheme in by_scheme.items()}
    return Schemes(first, rows)
