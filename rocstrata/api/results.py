"""Analyses of a table of truths and scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocstrata import choices
from rocstrata.api.keywords import Column, Columns, Durations, Source, takes_options
from rocstrata.options import Options
from rocstrata.options.values import Figures, Label, Measures, Pairs, Texts

if TYPE_CHECKING:
    from rocstrata.report.report import Report


@takes_options
def compare(
    table_or_path: Source | Sequence[Source],
    *,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    score: Texts = None,
    lower_is_positive: bool = Options.lower_is_positive,
    lower_for: Texts = None,
    order: Texts = None,
    indeterminate: choices.Indeterminate = Options.indeterminate,
    time: str | None = None,
    horizon: Durations = None,
    censored: Texts = None,
    censoring: choices.Censoring | None = None,
    verification: Texts = None,
    count: str | None = None,
    weight: Column = None,
    case: str | None = None,
    cluster: Column = None,
    condition: str | None = None,
    reader: str | None = None,
    task: str | None = None,
    iteration: str | None = None,
    fold: str | None = None,
    imputation: str | None = None,
    reliability: Texts = None,
    reliability_from: choices.Origin | None = None,
    bins: Figures = None,
    uncertainty: Texts = None,
    by: Columns = None,
    sites: str | None = None,
    dataset: str | None = None,
    shared: choices.Shared | None = None,
    along: str | None = None,
    adjust_for: str | None = None,
    measure: Measures = None,
    value: Texts = None,
    confidence: Texts = None,
    loss: str | None = None,
    average: choices.Average = Options.average,
    model: choices.Model | None = None,
    inference: choices.Inference = Options.inference,
    threshold: Pairs = None,
    choose_on: Pairs = None,
    prevalence: float | None = None,
    risk_range: Figures = None,
    risk_groups: Figures = None,
    at_fpf: Figures = None,
    adjust: choices.Adjustment = Options.adjust,
    reference: Label = None,
    alternative: choices.Alternative = Options.alternative,
    margin: Pairs = Options.margin,
    co_primary: bool = Options.co_primary,
    pairing: choices.Pairing | None = None,
    min_cases: int = Options.min_cases,
    permutations: int = Options.permutations,
    filter: bool = Options.filter,
    ref: Pairs = None,
    pred: Pairs = None,
    operator: choices.Operator = Options.operator,
    harden: Label = None,
    resamples: int = Options.resamples,
    fixed: choices.Fixed | None = None,
    covariance: choices.Covariance = Options.covariance,
    decision: str | None = None,
    agreement: bool = Options.agreement,
    standalone: Label = None,
    bootstrap: int = Options.bootstrap,
    workers: choices.Workers = Options.workers,
    seed: int = Options.seed,
    progress: bool = Options.progress,
    confidence_level: float = Options.confidence_level,
    full: bool = Options.full,
    describe: Texts = None,
    describe_by: str | None = None,
    style: choices.Style = Options.style,
    percent: bool = Options.percent,
    label: Pairs = None,
    unit: str | None = None,
    disease: str | None = None,
    time_unit: str | None = None,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
    where: Pairs = None,
    exclude: Texts = None,
    ignore: Texts = None,
    join: choices.Join | None = None,
    aggregate: str | None = None,
) -> Report:
    """Compare models, tests, readers or groups, from a table of truths and scores.

    Most calls need only some of these ten keywords:

    - ``truth="cancer"``: the column with the true class.
    - ``positive="yes"``: its label for a positive case.
    - ``score=["old", "new"]``: the columns with each model's scores.
    - ``reference="old"``: the model or group that the others are compared with.
    - ``measure=["auc", "brier"]``: what to estimate; by default the area under the ROC curve.
    - ``threshold=0.3``: add sensitivity, specificity and predictive values at this cut-off.
    - ``by="site"``: compare the subgroups of a column.
    - ``cluster="patient"``: the patient, if one has several cases.
    - ``where="split=test"``: analyze only these rows.
    - ``label={"new": "CNN"}``: the names to print.

    Columns with usual names are found without a keyword. If the table can be read in several ways,
    an `InputError` lists the keywords for each. The table's shape decides the analysis: several
    scores are compared as models, several readers as a reader study, a reliability column gives
    the strata of Habas et al. [1]_, and soft labels give their summary.

    Parameters
    ----------
    table_or_path : DataFrame, dict of arrays, path, or a list of them
        Several tables are joined on their case ids. The options are those of ``rocstrata compare``,
        with underscores. In Python, ``by``, ``cluster`` and ``weight`` may also be arrays,
        ``measure`` a function, and ``horizon`` a duration.

    Returns
    -------
    Report

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> report = compare(load_example(), bins=[0.85, 0.95])
    >>> report.tables["estimates"]["group"].tolist()
    ['0.95-1.00', '0.85-0.95', 'below 0.85', 'no neighbor', 'all']
    """
    from rocstrata.api.steps import run

    return run(table_or_path, Options.of(compare, locals()))


@takes_options
def fit_curves(
    table_or_path: Source | Sequence[Source],
    *,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    score: Texts = None,
    lower_is_positive: bool = Options.lower_is_positive,
    lower_for: Texts = None,
    order: Texts = None,
    indeterminate: choices.Indeterminate = Options.indeterminate,
    count: str | None = None,
    weight: Column = None,
    case: str | None = None,
    cluster: Column = None,
    condition: str | None = None,
    reader: str | None = None,
    reliability: Texts = None,
    bins: Figures = None,
    uncertainty: Texts = None,
    by: Columns = None,
    model: choices.Model | None = None,
    inference: choices.Inference = Options.inference,
    threshold: Pairs = None,
    at_fpf: Figures = None,
    at_tpf: Figures = None,
    partial_fpf: float = Options.partial_fpf,
    progress: bool = Options.progress,
    confidence_level: float = Options.confidence_level,
    full: bool = Options.full,
    style: choices.Style = Options.style,
    percent: bool = Options.percent,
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
    join: choices.Join | None = None,
    aggregate: str | None = None,
) -> Report:
    """Describe each score's ROC curve, without comparing them.

    The report has the parameters, the goodness of fit, the partial area ∫₀ᶠ TPF dFPF (also as
    ½(1 + (area − f²/2)/(f − f²/2)) [1]_), points on the curve, the threshold that maximizes
    sensitivity + specificity − 1, and the curve with a pointwise band. A reliability column is
    used only if it is named.

    Parameters
    ----------
    table_or_path : DataFrame, path, or a list of them

    Returns
    -------
    Report

    References
    ----------
    .. [1] McClish (1989), Medical Decision Making 9, 190-195.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> fit_curves(load_example(), partial_fpf=0.1).tables["partial_areas"]["measure"].tolist()
    ['partial_auc', 'mcclish']
    """
    from rocstrata.api.steps import run_fit

    return run_fit(table_or_path, Options.of(fit_curves, locals()))


@takes_options
def reader_study(
    table_or_path: Source | Sequence[Source],
    *,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    score: Texts = None,
    lower_is_positive: bool = Options.lower_is_positive,
    lower_for: Texts = None,
    order: Texts = None,
    indeterminate: choices.Indeterminate = Options.indeterminate,
    count: str | None = None,
    weight: Column = None,
    case: str | None = None,
    cluster: Column = None,
    condition: str | None = None,
    reader: str | None = None,
    iteration: str | None = None,
    by: Columns = None,
    measure: Measures = None,
    value: Texts = None,
    confidence: Texts = None,
    loss: str | None = None,
    average: choices.Average = Options.average,
    model: choices.Model | None = None,
    inference: choices.Inference = Options.inference,
    threshold: Pairs = None,
    prevalence: float | None = None,
    adjust: choices.Adjustment = Options.adjust,
    reference: Label = None,
    alternative: choices.Alternative = Options.alternative,
    margin: Pairs = Options.margin,
    co_primary: bool = Options.co_primary,
    min_cases: int = Options.min_cases,
    fixed: choices.Fixed | None = None,
    covariance: choices.Covariance = Options.covariance,
    decision: str | None = None,
    agreement: bool = Options.agreement,
    standalone: Label = None,
    bootstrap: int = Options.bootstrap,
    workers: choices.Workers = Options.workers,
    seed: int = Options.seed,
    progress: bool = Options.progress,
    confidence_level: float = Options.confidence_level,
    full: bool = Options.full,
    describe: Texts = None,
    describe_by: str | None = None,
    style: choices.Style = Options.style,
    percent: bool = Options.percent,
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
    join: choices.Join | None = None,
    aggregate: str | None = None,
) -> Report:
    """Compare modalities, or a model with a panel, in a study with several readers.

    With t modalities and r readers, F = MS(T) / (MS(T×R) + r·max(Cov₂ − Cov₃, 0)) [1]_, with
    Hillis' denominator degrees of freedom [2]_. Areas are analyzed on their own scale.

    Parameters
    ----------
    table_or_path : DataFrame, path, or a list of them
        With a case, a reader, a modality, a truth and a score; or a LABMRMC file.

    Returns
    -------
    Report

    References
    ----------
    .. [1] Obuchowski and Rockette (1995), Communications in Statistics - Simulation and
       Computation 24, 285-308.
    .. [2] Hillis (2007), Statistics in Medicine 26, 596-619.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> reader_study(load_example("readers")).tables["tests"]["test"].tolist()
    ['modality']
    """
    from rocstrata.api.steps import run

    return run(table_or_path, Options.of(reader_study, locals()))


@takes_options
def soft_summary(
    table_or_path: Source,
    *,
    truth: str | None = None,
    positive: Texts = None,
    score: Texts = None,
    weight: Column = None,
    case: str | None = None,
    cluster: Column = None,
    condition: str | None = None,
    iteration: str | None = None,
    reliability: Texts = None,
    bins: Figures = None,
    by: Columns = None,
    inference: choices.Inference = Options.inference,
    adjust: choices.Adjustment = Options.adjust,
    reference: Label = None,
    alternative: choices.Alternative = Options.alternative,
    margin: float = Options.margin,
    ref: Pairs = None,
    pred: Pairs = None,
    operator: choices.Operator = Options.operator,
    harden: Label = None,
    resamples: int = Options.resamples,
    seed: int = Options.seed,
    progress: bool = Options.progress,
    confidence_level: float = Options.confidence_level,
    full: bool = Options.full,
    style: choices.Style = Options.style,
    percent: bool = Options.percent,
    label: Pairs = None,
    unit: str | None = None,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
    where: Pairs = None,
    exclude: Texts = None,
    ignore: Texts = None,
    join: choices.Join | None = None,
) -> Report:
    """Report sensitivity, specificity and predictive values for soft labels, with intervals.

    The measures are those of `soft_performance` [1]_. Their intervals come from resampling
    clusters, or else samples; repetitions of a cross-validation never count as more cases.

    Parameters
    ----------
    table_or_path : DataFrame or path
        With ``ref_<class>`` and ``pred_<class>`` columns, class names on either side, or one
        fractional truth and a score.

    Returns
    -------
    Report

    References
    ----------
    .. [1] Beleites, Geiger, Schackert, Salzer and Sergo (2010), Calculating sensitivity and
       specificity of soft classification models, Afrodata, Rabat.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> soft = soft_summary(load_example("soft"), resamples=200).tables["soft"]
    >>> soft["operator"].unique().tolist()
    ['strong', 'product', 'weak', 'mae', 'mse', 'rmse']
    """
    from rocstrata.api.steps import run

    return run(table_or_path, Options.of(soft_summary, locals()))
