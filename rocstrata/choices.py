"""The named alternatives of each method. Free of NumPy, so that `--help` starts quickly."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, Literal

# A number of processes, an executor, or a function like map.
Workers = int | Executor | Callable[..., Iterable[Any]]
Model = Literal["binormal", "proper", "contaminated", "empirical"]
Scale = Literal["probit", "auc"]
Alternative = Literal["two-sided", "greater", "less"]
Pairing = Literal["joint", "separate"]
Adjustment = Literal["holm", "bonferroni", "fdr_bh", "none"]
IntervalMethod = Literal["wilson", "wilson_cc", "clopper_pearson", "jeffreys", "agresti_coull"]
Operator = Literal["strong", "product", "weak", "mae", "mse", "rmse"]
Metric = Literal["euclidean", "manhattan", "chebyshev", "cosine"]
Criterion = Literal["mse", "mae", "error_rate"]
Origin = Literal["same-cases", "elsewhere"]
Covariance = Literal["influence", "jackknife"]
Fixed = Literal["readers", "cases"]
Planning = Literal["probit", "obuchowski"]
Style = Literal["plain", "ama"]
Span = Literal["day", "week", "month", "quarter", "year"]
Format = Literal["text", "json", "csv", "markdown", "latex", "html", "docx", "xlsx"]
