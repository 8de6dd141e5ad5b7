"""The reference of the Python functions and classes."""

import inspect

import rocstrata

LEAD = """# Python reference

Import each of these names from `rocstrata` itself. [Using rocstrata from Python](python.md) has
examples. The manual's website shows each full description below its table. In Python,
`help(rocstrata.estimate)` prints the same text."""

TASKS = {
    "Estimate a measure from arrays": "estimate empirical_auc fit_binormal fit_proper Estimate "
    "AreaEstimate EmpiricalAuc BinormalFit ProperFit",
    "Compare two models from arrays": "compare_scores compare_auc fit_bivariate Comparison "
    "AucComparison BivariateFit",
    "Analyze a table and write a report": "compare fit_curves reader_study added_value "
    "run_analysis Report Document",
    "Select a model with scikit-learn": "make_scorer",
    "Work with counts and proportions": "binomial_interval compare_proportions "
    "compare_paired_proportions proportion_summary ProportionComparison",
    "Evaluate soft labels": "soft_summary soft_performance soft_confusion SoftPerformance",
    "Estimate the reliability of predictions": "add_reliability local_reliability "
    "ReliabilityEstimator study monitor LocalReliability",
    "Plan a study": "sample_size plan_auc plan_auc_difference plan_proportions plan_width Plan",
    "Read data": "read_table load_example",
    "Handle errors and undefined values": "InputError Status",
}


def functions_page():
    """A table for each task. MkDocs fills in each entry below it from its docstring."""
    listed = " ".join(TASKS.values()).split()
    if unlisted := set(rocstrata.__all__) - set(listed):
        raise ValueError(f"Add {sorted(unlisted)} to a task of the reference.")
    parts = [LEAD]
    for task, names in TASKS.items():
        items = [getattr(rocstrata, name) for name in names.split()]
        rows = ["| Name | Description |", "| --- | --- |", *map(_row, items)]
        entries = [f"::: {item.__module__}.{item.__name__}" for item in items]
        parts += [f"## {task}", "\n".join(rows), *entries]
    return "\n\n".join(parts) + "\n"


def _row(item):
    summary = inspect.getdoc(item).partition("\n")[0]
    return f"| `{item.__name__}` | {summary.replace(' [1]_', '').replace('``', '`')} |"
