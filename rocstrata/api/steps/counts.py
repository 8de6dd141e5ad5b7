"""Proportions from their counts."""

from collections.abc import Sequence

from rocstrata.analysis.proportions import summarize
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.sections.compose import compose


def run(k: int, n: int, versus: Sequence[int] | None, options: Options) -> Report:
    return compose("", summarize(k, n, versus, options))
