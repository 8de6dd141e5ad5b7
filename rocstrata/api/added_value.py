"""The command `added-value`: what markers add to a logistic model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rocstrata import choices
from rocstrata.api.keywords import Column, Source, takes_options
from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.options.values import Pairs, Texts

if TYPE_CHECKING:
    from rocstrata.report.report import Report


@takes_options
def added_value(
    table_or_path: Source,
    *,
    base: Texts = None,
    marker: Texts = None,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    count: str | None = None,
    case: str | None = None,
    cluster: Column = None,
    resamples: int = 200,
    seed: int = Options.seed,
    progress: bool = Options.progress,
    confidence_level: float = Options.confidence_level,
    full: bool = Options.full,
    describe: Texts = None,
    describe_by: str | None = None,
    style: choices.Style = Options.style,
    label: Pairs = None,
    unit: str | None = None,
    disease: str | None = None,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
    where: Pairs = None,
    exclude: Texts = None,
    ignore: Texts = None,
) -> Report:
    """Test whether markers add to a logistic model of other predictors.

    The base model has the columns of ``base``, and the extended one those of ``marker`` too. Both
    are fitted to the cases that have all of them, and compared by the likelihood-ratio test [1]_;
    if patients repeat, by a cluster-robust score test. Each model's area and Brier score are
    corrected for optimism by Harrell's bootstrap [2]_. For models that were fitted on other cases,
    use `compare`.

    Parameters
    ----------
    table_or_path : DataFrame or path
        With a truth of two classes, and predictors that are numbers or categories.

    Returns
    -------
    Report
        With the tables ``tests``, ``coefficients``, ``estimates`` and ``comparisons``.

    References
    ----------
    .. [1] Pepe, Kerr, Longton and Wang (2013), Statistics in Medicine 32, 1467-1482.
    .. [2] Harrell, Lee and Mark (1996), Statistics in Medicine 15, 361-387.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> report = added_value(load_example("diagnosis"), base=["age", "site"], marker="image")
    >>> report.tables["coefficients"]["term"].tolist()
    ['intercept', 'age', 'site: South', 'site: West', 'image']
    """
    from rocstrata.api.steps import run

    options = Options.of(added_value, locals())
    if not (options.base and options.marker):
        raise InputError(
            "added-value needs --base for the predictors that are known already, and --marker for "
            "those that are added."
        )
    return run(table_or_path, options)
