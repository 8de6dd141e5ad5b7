"""What a study adds to the analysis of its predictions."""

from functools import partial

import pandas as pd

from rocstrata.notes import Note
from rocstrata.phrases import counted, listing
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.results.soft import CrossValidation
from rocstrata.results.study import FOLDS, SCHEMES, Experiment, Folds, NeighborCounts, Schemes
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimates import strata_figure
from rocstrata.sections.methods import steps_of_tests
from rocstrata.sections.reliability import radius_notes
from rocstrata.sections.tables import TableBuilder

_SCALED = "the {} were scaled to [−1, 1]"
_CLASSIFIERS = {
    "bpnn": "a network of {units} hidden sigmoid units (bpnn), initialized as in Nguyen and Widrow "
    "1990 and trained for up to {cycles} cycles (Levenberg 1944; Marquardt 1963) with a weight "
    "decay of {decay:g}",
    "grnn": "a generalized regression neural network (grnn)",
    "svm": "a support vector machine (svm) with a Gaussian kernel and Platt scaling (Platt 1999)",
}


@section.register
def _experiment(part: Experiment, draft: Draft) -> None:
    options = draft.options
    described = []
    if part.svm_needs:
        draft.note(f"The SVM was left out, because it needs {part.svm_needs}")
    for name, model in part.classifiers.items():
        kind = model if isinstance(model, str) else ""
        described.append(_CLASSIFIERS[kind].format(**part.network) if kind else name)
        tunings = zip(FOLDS, part.tunings[name], strict=True)
        if tuned := [f"{tuning} for fold {fold}" for fold, tuning in tunings if tuning]:
            draft.note(f"Tuned on the other fold, {name} has {' and '.join(tuned)}.")
    draft.notes += map(Note, radius_notes(part.radii[0], options))
    steps = [
        _SCALED.format(counted(part.n_features, "feature")),
        "cases were ranked by their distance from the origin and assigned alternately to two folds "
        "(Habas et al. 2007)",
        f"each fold was predicted by {'; '.join(described)}",
        "training and tuning used only the other fold, and the predictions were pooled",
    ]
    if options.sigma:
        steps.append(f"the GRNN's σ was {options.sigma:g}")
    neighborhood = f"among the {options.neighbors} nearest"
    if options.neighbors is None:
        neighborhood = f"within {listing((f'{r:.4g}' for r in part.radii), quote=False)}"
    fold = "training" if options.training_dependent else "same test"
    steps.append(
        f"reliability was 1 minus the error ({options.criterion.upper()}) on cases {neighborhood} "
        f"({options.metric} distance) in the {fold} fold"
    )
    draft.methods += [Step(Place.DESIGN, text) for text in steps]


@section.register
def _cross_validation(part: CrossValidation, draft: Draft) -> None:
    options, built_in = draft.options, "multinomial logistic regression"
    models = [built_in if is_built_in else name for name, is_built_in in part.models.items()]
    draft.describe(Place.DESIGN, _SCALED.format(counted(part.n_features, "feature")))
    draft.describe(
        Place.DESIGN,
        f"memberships were predicted by {' and '.join(models)} on the fractional labels, under "
        f"{options.repeats} × {options.folds}-fold cross-validation, split by "
        f"{'cluster' if part.is_clustered else 'sample'}",
    )


@section.register
def _neighbor_counts(part: NeighborCounts, draft: Draft) -> None:
    layout, names = part.layout, draft.names(part.layout)
    table = TableBuilder(names.heading)
    for keys in [*layout.by_stratum, layout.overall]:
        line = table.add_line(names.stratum(keys[0]))
        for key in keys:
            mean = draft.cells.number(part.rows[key].mean_neighbors, "No cases.", 1)
            line[names.column(key)] = mean
    draft.show("neighbors", "Mean number of neighbors", table)


@section.register
def _folds(part: Folds, draft: Draft) -> None:
    table = TableBuilder("Model")
    for row in part.tests:
        name, why = draft.label(row.key.condition), sentence(row.reason)
        line = table.add_line(name)
        for fold, area in zip(FOLDS, (row.auc_a, row.auc_b), strict=True):
            if area is not None:
                line[f"{part.quantity}, fold {fold}"] = draft.cells.number(area, why)
        line[draft.style.p] = draft.cells.pvalue(row.pvalue, why)
        if draft.style.is_significant(row.pvalue):
            which = f"{name} ({draft.style.p_equals(row.pvalue)})"
            draft.warn(f"The two folds disagree for {which}, so their pooled results need care.")
    steps = steps_of_tests(
        part.tests, part.quantity, draft.options, compared="the two folds", place=Place.CHECKS
    )
    title = "Agreement of the two folds"
    footnotes = ["Two-sided test on the folds' separate fits, not adjusted."]
    draft.show("folds", title, table, footnotes, source="tests", methods=steps)
    title, details = "The scaled features in each fold", "Range, quartiles and median."
    draft.draw("features", title, partial(_features_figure, part), "Scaled value", details)


def _features_figure(part: Folds) -> pd.DataFrame:
    """Figure 2 of Habas et al. 2007."""
    frame = pd.DataFrame([row.columns() for row in part.features])
    return frame.assign(name=frame["feature"], panel="", series="Fold " + frame["fold"])


@section.register
def _schemes(part: Schemes, draft: Draft) -> None:
    layout = part.estimates[SCHEMES[draft.options.training_dependent]].layout
    names = draft.names(layout)
    table = TableBuilder("Model", "Neighbors", names.heading)
    for overall in layout.overall:
        for scheme, result in part.estimates.items():
            for key in result.layout.line_of(overall):
                line = table.add_line(names.condition(key), capital(scheme), names.stratum(key))
                row = result.estimates[key]
                line["Cases"] = draft.cells.count(row.n or 0)
                line[f"{names.quantity} ({draft.ci})"] = draft.cells.interval(*row.interval)
    lead = f"{capital(names.quantity)} by reliability, with neighbors from"
    footnotes = ["Training-dependent neighbors are cases that the model was trained on."]
    draft.show("schemes", f"{lead} either fold", table, footnotes, source="scheme_estimates")
    title = (
        f"{lead} the test fold (training-independent) and from the training fold "
        "(training-dependent)"
    )
    draft.draw("schemes", title, partial(_schemes_figure, draft, part), names.quantity)


def _schemes_figure(draft: Draft, part: Schemes) -> pd.DataFrame:
    """Figure 5 of Habas et al. 2007."""
    frames = []
    for scheme, result in part.estimates.items():
        frame = strata_figure(draft, result)
        panels = [f"{panel}, {scheme}" if panel else scheme for panel in frame["panel"]]
        frames.append(frame.assign(panel=panels))
    return pd.concat(frames, ignore_index=True)
