"""The command `study`: a paper's whole experiment, from features and truths."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rocstrata import choices
from rocstrata.api.keywords import Column, Source, takes_options
from rocstrata.errors import InputError
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.options.values import Figures, Label, Pairs, Texts
from rocstrata.phrases import listing

if TYPE_CHECKING:
    from rocstrata.report.report import Report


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
) -> Report:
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
    from rocstrata.analysis.study.binary import study as run_study
    from rocstrata.analysis.study.soft import soft_study
    from rocstrata.api.steps import read_from, report_on
    from rocstrata.io.columns.roles import Roles, asking
    from rocstrata.io.columns.truth import read_truth
    from rocstrata.io.formats.files import open_sheet
    from rocstrata.io.schema.truth import require_truth
    from rocstrata.io.shapes.memberships import soft_reference
    from rocstrata.io.shapes.training import load_training_set
    from rocstrata.sections.compose import compose

    options = Options.of(study, locals())
    table = open_sheet(table_or_path, options)
    roles = Roles(table, replace(options, along=None))  # r is yet to come
    if memberships := soft_reference(roles):
        Situation.SOFT_STUDY.check(options)
        classes, fractions = memberships
        with asking(roles):
            samples = load_training_set(roles, fractions)
        results, predicted = soft_study(samples, classes, options)
        return report_on("Cross-validation with soft labels", results, [table], predicted)

    remedy = "Train the model yourself, then run rocstrata reliability."
    check_limit("cases in a study", len(table.frame), remedy)
    Situation.CRISP_STUDY.check(options)
    if options.along not in (None, "r"):
        raise InputError("In a study, --along takes r, the reliability.")
    with asking(roles):
        labels = read_truth(roles, require_truth(roles))
        cases = load_training_set(roles, labels.values[:, None])
    results = run_study(cases, options)
    notes = [*cases.notes, Note(f"Positive class: {listing(labels.positive)}.")]
    return compose("Reliability study", results, read_from([table], notes))
