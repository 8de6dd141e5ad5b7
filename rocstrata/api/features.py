"""Reliability: from features, and over time."""

from typing import TYPE_CHECKING, Any

from rocstrata import choices
from rocstrata.api.keywords import Column, Source, takes_options
from rocstrata.options import Options
from rocstrata.options.values import Figures, Label, Pairs, Texts

if TYPE_CHECKING:
    import pandas as pd

    from rocstrata.io.formats.embeddings import Embeddings
    from rocstrata.report.report import Report


@takes_options
def add_reliability(
    table_or_path: Source,
    *,
    pool: Source | None = None,
    embeddings: "Embeddings | None" = None,
    pool_embeddings: "Embeddings | None" = None,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    score: Texts = None,
    case: str | None = None,
    cluster: Column = None,
    fold: str | None = None,
    progress: bool = Options.progress,
    feature: Texts = None,
    ignore: Texts = None,
    radius: Figures = None,
    neighbors: int | None = None,
    metric: choices.Metric = Options.metric,
    criterion: choices.Criterion = Options.criterion,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    where: Pairs = None,
) -> "pd.DataFrame":
    """Add the reliability r and the neighbor count to a table of features, scores and truths.

    Features are scaled by x' = 2(x − min)/(max − min) − 1 with the pool's ranges (but not for the
    cosine distance), and r is that of
    `local_reliability` [1]_. Each case is judged by the others in its fold, without its own
    patient's.

    A truth of three or more classes needs a probability or a logit for each, as in ``prob_cat``.
    A neighbor's error is then ½ Σ (t_k − o_k)² for ``mse``, ½ Σ |t_k − o_k| for ``mae``, and for
    ``error_rate`` whether the most probable class, the first of a tie, is wrong.

    Parameters
    ----------
    table_or_path : DataFrame or path
    pool : DataFrame or path, optional
        The known cases. The table then holds new ones, and needs only their features.
    embeddings, pool_embeddings : array_like or path, optional
        The features as an array, or a .npy or .npz file, with a row for each of the table's.

    Returns
    -------
    pandas.DataFrame
        Every row and column, with ``r`` and ``n_neighbors``; for scores such as ``o_svm``, with
        ``r_svm``; and ``r_from``, which tells `compare` whether there was a pool. Its
        ``attrs["notes"]`` says what was chosen.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> table = {"size": [0, 1, 2, 10], "truth": [0, 0, 1, 1], "o": [0, 0.2, 0.6, 1]}
    >>> add_reliability(table, radius=0.2)["r"].round(2).tolist()
    [0.96, 0.92, 0.96, nan]
    """
    from rocstrata.api.steps.reliability import run

    return run(
        table_or_path, pool, Options.of(add_reliability, locals()), embeddings, pool_embeddings
    )


@takes_options
def study(
    table_or_path: Source,
    *,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    case: str | None = None,
    cluster: Column = None,
    bins: Figures = None,
    along: str | None = None,
    measure: Texts = None,
    model: choices.Model | None = None,
    inference: choices.Inference = Options.inference,
    threshold: Pairs = None,
    prevalence: float | None = None,
    at_fpf: Figures = None,
    adjust: choices.Adjustment = Options.adjust,
    reference: Label = None,
    alternative: choices.Alternative = Options.alternative,
    margin: float = Options.margin,
    pairing: choices.Pairing | None = None,
    min_cases: int = Options.min_cases,
    filter: bool = Options.filter,
    ref: Pairs = None,
    operator: choices.Operator = Options.operator,
    harden: Label = None,
    resamples: int = Options.resamples,
    bootstrap: int = Options.bootstrap,
    workers: choices.Workers = Options.workers,
    seed: int = Options.seed,
    progress: bool = Options.progress,
    feature: Texts = None,
    ignore: Texts = None,
    radius: Figures = None,
    neighbors: int | None = None,
    metric: choices.Metric = Options.metric,
    criterion: choices.Criterion = Options.criterion,
    classifier: Any = None,
    sigma: float | None = None,
    training_dependent: bool = Options.training_dependent,
    folds: int = Options.folds,
    repeats: int = Options.repeats,
    confidence_level: float = Options.confidence_level,
    full: bool = Options.full,
    style: choices.Style = Options.style,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    where: Pairs = None,
) -> "Report":
    """Train models on a table of features, and report on their cross-validated predictions.

    With two classes this is the experiment of Habas et al. [1]_: a two-fold split by distance from
    the origin, each prediction's reliability, and `compare`'s report. With soft references it is
    that of Beleites et al. [2]_: logistic regression under repeated patient-wise cross-validation,
    and the soft summary. ``classifier`` also takes scikit-learn estimators: one, a list, or a dict
    by name.

    Parameters
    ----------
    table_or_path : DataFrame or path

    Returns
    -------
    Report
        Its `cases` holds the predictions, as a table that `compare` reads.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.
    .. [2] Beleites, Geiger, Schackert, Salzer and Sergo (2010), Calculating sensitivity and
       specificity of soft classification models, Afrodata, Rabat.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> study(load_example("features"), classifier="grnn").cases.columns.tolist()
    ['case', 'truth', 'fold', 'o', 'r', 'n_neighbors', 'r_from']
    """
    from rocstrata.api.steps.study import run

    return run(table_or_path, Options.of(study, locals()))


@takes_options
def monitor(
    table_or_path: Source,
    *,
    cluster: Column = None,
    reliability: Texts = None,
    period: str | None = None,
    every: choices.Span | None = None,
    baseline: Label = None,
    inference: choices.Inference = Options.inference,
    confidence_level: float = Options.confidence_level,
    style: choices.Style = Options.style,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    where: Pairs = None,
    ignore: Texts = None,
) -> "Report":
    """Compare each period's reliabilities with a baseline's, as Habas et al. [1]_ propose.

    The no-neighbor share gets Fisher's exact test and r the Mann-Whitney test. Holm's method over
    all 2 × periods tests keeps the chance of any false alarm at 1 − ``confidence_level`` or less.

    Parameters
    ----------
    table_or_path : DataFrame or path
        With a reliability, and a period, batch or date.

    Returns
    -------
    Report
        In its table ``monitor``, the column ``shifted`` marks the alarms.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> table = monitor(load_example("monitor")).tables["monitor"]
    >>> table.loc[table["shifted"], "period"].tolist()
    ['2026-07', '2026-08']
    """
    from rocstrata.api.steps.monitor import run

    return run(table_or_path, Options.of(monitor, locals()))
