"""What a study of two classes adds to the comparison of strata."""

from functools import partial
from operator import itemgetter

import pandas as pd

from rocstrata.errors import Caution, counted, listing
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import capital
from rocstrata.results import Row
from rocstrata.results.study import FOLDS, SCHEMES, Experiment, Folds, NeighborCounts, Schemes
from rocstrata.sections.columns import stubs, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimates import figure_of
from rocstrata.sections.neighbors import radius_notes

_CLASSIFIERS = {
    "bpnn": "a network of {units} hidden sigmoid units (bpnn; the start of {0}, up to {cycles} "
    "cycles after {1} and {2}, weight decay {decay:g})",
    "grnn": "a generalized regression neural network (grnn)",
    "svm": "a support vector machine with a Gaussian kernel and the scaling of {0} (svm)",
}
_SOURCES = {
    "bpnn": ("Nguyen and Widrow 1990", "Levenberg 1944", "Marquardt 1963"),
    "svm": ("Platt 1999",),
}


@section.register
def _experiment(part: Experiment, draft: Draft) -> None:
    options, described = draft.options, []
    if part.svm_needs:
        draft.notes.append(f"The SVM was left out, because it needs {part.svm_needs}")
    for name, model in part.classifiers.items():
        kind = model if isinstance(model, str) else ""
        sources = map(draft.cite, _SOURCES.get(kind, ()))
        described.append(_CLASSIFIERS[kind].format(*sources, **part.network) if kind else name)
        tunings = zip(FOLDS, part.tunings[name], strict=True)
        if tuned := [f"{tuning} for fold {fold}" for fold, tuning in tunings if tuning]:
            draft.notes.append(f"Tuned on the other fold, {name} has {' and '.join(tuned)}.")
    draft.notes += radius_notes(part.radii[0], options)
    draft.describe(f"The {counted(part.n_features, 'feature')} were scaled to [−1, 1]")
    draft.describe(
        "Cases were ranked by their distance from the origin and dealt alternately into two folds "
        f"({draft.cite('Habas et al. 2007')}). Each fold was predicted by {'; '.join(described)}, "
        f"trained and tuned on the other fold alone (seed {options.seed}), and the predictions "
        "were pooled"
    )
    if options.sigma:
        draft.describe(f"The GRNN's σ was {options.sigma:g}")
    reach = f"among the {options.neighbors} nearest"
    if options.neighbors is None:
        reach = f"within {listing((f'{r:.4g}' for r in part.radii), quote=False)}"
    fold = "training" if options.training_dependent else "same test"
    draft.describe(
        f"Reliability was 1 minus the error ({options.criterion}) on cases {reach} "
        f"({options.metric} distance) in the {fold} fold"
    )


@section.register
def _neighbor_counts(part: NeighborCounts, draft: Draft) -> None:
    layout = part.layout
    columns = [text(layout.strata.heading, lambda rows: layout.stratum(rows[0].key))]
    for i, line in enumerate(layout.lines):
        mean = draft.columns.number(line[0].condition, "mean_neighbors", "No cases.", 1)
        columns.append(mean.of(itemgetter(i)))
    by_stratum = [[part.rows[key] for key in keys] for keys in zip(*layout.lines, strict=True)]
    draft.show("neighbors", "Mean number of neighbors", columns, by_stratum)


@section.register
def _folds(part: Folds, draft: Draft) -> None:
    methods = [row.method for row in part.tests]
    draft.records.add_tests("The folds' agreement in {} was", part.quantity, methods)
    for row in part.tests:
        if draft.style.is_significant(row["pvalue"]):
            p = draft.style.p_equals(row["pvalue"])
            note = f"The two folds disagree for {row['condition']} ({p}), so their pooled results"
            draft.notes.append(Caution(f"{note} need care."))
    areas = [draft.columns.number(f"{part.quantity}, fold {f}", f"auc_{f.lower()}") for f in FOLDS]
    columns = [text("Model", itemgetter("condition")), *areas, draft.columns.pvalue()]
    notes = ["Two-sided test on the folds' separate fits, not adjusted."]
    draft.show("folds", "Agreement of the two folds", columns, part.tests, notes, source="tests")
    caption = "The scaled features in each fold: range, quartiles and median."
    draft.draw("features", Drawing(caption, partial(_features_figure, part), "Scaled value"))


def _features_figure(part: Folds) -> pd.DataFrame:
    """The paper's Figure 2."""
    frame = pd.DataFrame([row.cells for row in part.features]).rename(columns={"feature": "name"})
    return frame.assign(panel="", series="Fold " + frame["fold"])


@section.register
def _schemes(part: Schemes, draft: Draft) -> None:
    layout = part.estimates[SCHEMES[draft.options.training_dependent]].layout
    rows = [
        own.values[key] | {"scheme": capital(scheme)}
        for i in range(len(layout.lines))
        for scheme, own in part.estimates.items()
        for key in own.layout.lines[i]
    ]

    def labels(row: Row) -> list[str]:
        return [row.key.condition, row["scheme"], layout.stratum(row.key)]

    columns = [
        *stubs(["Model", "Neighbors", layout.strata.heading], labels),
        draft.columns.count("Cases", "n"),
        draft.columns.interval(f"{layout.quantity} ({draft.ci})", why=""),
    ]
    lead = f"{capital(layout.quantity)} by reliability, with neighbors from"
    notes = ["Training-dependent neighbors are cases that the model was trained on."]
    draft.show("schemes", f"{lead} either fold", columns, rows, notes, source="scheme_estimates")
    caption = (
        f"{lead} the test fold (training-independent) and from the training fold "
        "(training-dependent)."
    )
    draft.draw("schemes", Drawing(caption, partial(_schemes_figure, part), layout.quantity))


def _schemes_figure(part: Schemes) -> pd.DataFrame:
    """The paper's Figure 5."""
    frames = []
    for scheme, estimates in part.estimates.items():
        frame = figure_of(estimates)
        panels = [f"{panel}, {scheme}" if panel else scheme for panel in frame["panel"]]
        frames.append(frame.assign(panel=panels))
    return pd.concat(frames, ignore_index=True)
