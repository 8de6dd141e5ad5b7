"""Reliability: from features, and over time."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocstrata import choices
from rocstrata.api.keywords import Column, Source, takes_options
from rocstrata.errors import InputError, listing
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.options.values import Figures, Label, Pairs, Texts

if TYPE_CHECKING:
    import pandas as pd

    from rocstrata.io.formats.embeddings import Embeddings
    from rocstrata.io.sheet import Sheet
    from rocstrata.report.report import Report


@takes_options
def add_reliability(
    table_or_path: Source,
    *,
    pool: Source | None = None,
    embeddings: "Embeddings | None" = None,
    pool_embeddings: "Embeddings | None" = None,
    as_typed: bool = False,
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
    as_typed : bool
        Keep the cells of a text file as text, so that they can be written back unchanged.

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
    from rocstrata.analysis.reliability import reliabilities
    from rocstrata.io.formats.embeddings import open_with_embeddings
    from rocstrata.io.schema.roles import Roles
    from rocstrata.io.shapes.known import load_known, load_new
    from rocstrata.sections.neighbors import no_neighbor_note, radius_notes

    options = Options.of(add_reliability, locals())
    if len(options.radius) > 1:
        raise InputError("Pass one --radius. To see several side by side, run rocstrata study.")
    if (pool_embeddings is not None) != (pool is not None and embeddings is not None):
        raise InputError("--pool-embeddings goes with both --pool and --embeddings.")
    if embeddings is not None:
        Situation.EMBEDDINGS.check(options)

    # Without a pool, the table's own cases are the known ones.
    table, vectors = open_with_embeddings(table_or_path, embeddings, options, as_typed)
    known_table, known_vectors = table, vectors
    if pool is not None:
        unfiltered = replace(options, where=())
        known_table, known_vectors = open_with_embeddings(pool, pool_embeddings, unfiltered)
    roles = Roles(known_table, options)
    known = load_known(roles, known_vectors, by_fold=pool is None)
    added = [name + suffix for suffix in known.suffixes for name in ("r", "n_neighbors")]
    _refuse_existing_columns(table, [*added, "r_from"])
    new = None if pool is None else load_new(table, vectors, roles, known)

    chosen_radius, by_score = reliabilities(known, new, options)

    is_callers_frame = table.row_word == "row" and not table.sha256
    frame = table.frame if is_callers_frame else table.frame.reset_index(drop=True)
    frame = frame.assign(**dict(zip(added, chain(*by_score), strict=True)))
    frame["r_from"] = "same-cases" if pool is None else "elsewhere"
    notes = [*known.notes, *radius_notes(chosen_radius, options), *table.notes]
    notes.append(no_neighbor_note(frame[added[0]].isna().sum(), len(frame)))
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "radius": chosen_radius}
    return frame


def _refuse_existing_columns(table: "Sheet", added: list[str]) -> None:
    from rocstrata.io import names

    keys = {names.key(name) for name in added}
    if taken := [column for column in table.columns if names.key(column) in keys]:
        raise InputError(
            f"{table.name} already has {listing(taken)}. Rename or remove that column."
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
    from rocstrata.analysis.crisp.summary import gathered
    from rocstrata.analysis.study.crisp import study as run_study
    from rocstrata.api.steps import read_from, soft
    from rocstrata.io.formats.files import open_sheet
    from rocstrata.io.schema.roles import Roles
    from rocstrata.io.schema.truth import find_truth, read_truth
    from rocstrata.io.shapes.memberships import soft_reference
    from rocstrata.io.shapes.training import load_training_set
    from rocstrata.sections.compose import compose

    options = Options.of(study, locals())
    table = open_sheet(table_or_path, options)
    roles = Roles(table, replace(options, along=None))  # r is yet to come
    if memberships := soft_reference(roles):
        return soft.study(roles, *memberships, options)

    remedy = "Train the model yourself, then run rocstrata reliability."
    check_limit("cases in a study", len(table.frame), remedy)
    Situation.CRISP_STUDY.check(options)
    if options.along not in (None, "r"):
        raise InputError("In a study, --along takes r, the reliability.")
    labels = read_truth(table, roles.needed("truth", find_truth(roles)), options)
    cases = load_training_set(roles, labels.values[:, None])
    results = gathered(run_study(cases, options))
    notes = [*cases.notes, f"Positive class: {listing(labels.positive)}."]
    return compose("Reliability study", results, read_from([table], notes, cases.exclusions))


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
    from rocstrata.analysis.monitor import compare_periods
    from rocstrata.api.steps import read_from
    from rocstrata.io.formats.files import open_sheet
    from rocstrata.io.formats.patterns import is_pattern
    from rocstrata.io.shapes.periods import load_series
    from rocstrata.sections.compose import compose

    options = Options.of(monitor, locals())
    sheets = [open_sheet(table_or_path, options)]
    series = load_series(sheets[0], options)
    reference, notes = None, list(series.notes)
    # A baseline that names no period may be a file, all of which is one period.
    name = options.baseline
    if name and name not in series.periods.names and (Path(name).is_file() or is_pattern(name)):
        sheets.append(open_sheet(name, options))
        reference = load_series(sheets[1], replace(options, period="none"))
        notes += reference.notes
    results = compare_periods(series, reference, options)
    return compose("Reliability over time", results, read_from(sheets, notes))
