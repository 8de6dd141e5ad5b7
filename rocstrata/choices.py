"""The named alternatives of each method. Free of NumPy, so that `--help` starts quickly."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, Literal, Protocol, runtime_checkable


@runtime_checkable
class DaskClient(Protocol):
    """What is used of a Dask client, without importing Dask."""

    def get_executor(self) -> Executor: ...


# A number of processes, an executor, a Dask client, or a function like map.
Workers = int | Executor | DaskClient | Callable[..., Iterable[Any]]
Command = Literal[
    "compare",
    "fit",
    "readers",
    "added-value",
    "soft",
    "study",
    "monitor",
    "size",
    "ci",
    "reliability",
]
Model = Literal["binormal", "proper", "contaminated", "empirical"]
Inference = Literal["auto", "classical", "small-sample"]
Basis = Literal["classical", "small-sample"]  # what `auto` comes to
OutcomeKind = Literal["binary", "memberships", "classes", "value", "follow-up"]
# What a measure needs beyond its outcome.
Need = Literal[
    "ranks",
    "model",
    "threshold",
    "risks",
    "classes",
    "covariate",
    "marks",
    "false marks",
    "calls",
    "probabilities",
    "confidence",
    "right or wrong",
    "order",
]
Average = Literal["macro", "micro"]
Alternative = Literal["two-sided", "greater", "less"]
Pairing = Literal["joint", "separate", "shared"]
Censoring = Literal["marginal", "stratified"]
Indeterminate = Literal["exclude", "positive", "negative"]
Adjustment = Literal["holm", "bonferroni", "fdr_bh", "max-t", "none"]
Shared = Literal["negatives", "positives"]
IntervalMethod = Literal["wilson", "wilson_cc", "clopper_pearson", "jeffreys", "agresti_coull"]
Operator = Literal["strong", "product", "weak", "mae", "mse", "rmse"]
Metric = Literal["euclidean", "manhattan", "chebyshev", "cosine"]
Criterion = Literal["mse", "mae", "error_rate"]
Origin = Literal["same-cases", "elsewhere"]
Covariance = Literal["influence", "jackknife", "u-statistic"]
Fixed = Literal["readers", "cases"]
Planning = Literal["probit", "obuchowski"]
Join = Literal["rows"]
Style = Literal["plain", "ama", "ml"]
Span = Literal["day", "week", "month", "quarter", "year"]
Format = Literal["text", "json", "csv", "markdown", "latex", "html", "docx", "xlsx"]

# What a run must have for each need of a measure, as it follows "needs".
UNMET: dict[Need, str] = {
    "threshold": "a cut-off. Pass --threshold X (in Python, threshold=X)",
    "classes": "a truth with several classes, and a score for each class",
    "covariate": "a covariate. Pass --adjust-for COLUMN",
    "marks": "free-response data, with a mark and a lesion in each row",
    "calls": "a truth and predictions, and not a value or a loss alone",
    "probabilities": "a probability for each class, and these must sum to 1",
    "right or wrong": "a loss of 0 or 1",
}
NO_MICRO = "{name} is of whole cases, and has no micro average. Micro F1 is the accuracy."
