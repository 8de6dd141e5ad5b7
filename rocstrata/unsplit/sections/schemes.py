"""The paper's Figure 5: strata by neighbors from the test fold, and from the training fold."""

from functools import partial

import pandas as pd

from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital
from rocstrata.unsplit.sections.draft import Draft, stub_cells
from rocstrata.unsplit.sections.view import View

_NAMES = {False: "training-independent", True: "training-dependent"}


def add_schemes(draft: Draft, schemes: dict[bool, tuple[Draft, View]]) -> None:
    """`schemes` has each one's analysis, by whether its neighbors are training cases."""
    keys, body, drawings, cells = [], [], {}, draft.cells
    for dependent, name in _NAMES.items():
        own, view = schemes[dependent]
        for table in ("estimates", "comparisons", "tests"):
            rows = [
                {"scheme": name} | row
                for row in own.rows.get(table, [])
                if row.get("family", "strata") == "strata" and row.get("test") != "folds"
            ]
            draft.add(f"scheme_{table}", rows)
        for group in view.own_groups:
            estimate = group.estimate
            limits = estimate.confidence_interval(
                draft.options.confidence_level, inference=draft.options.inference
            )
            keys.append([group.condition, capital(name), view.stratum(group)])
            body.append([cells.count(estimate.n), cells.interval(estimate.value, *limits)])
        if "strata" in own.drawings:
            drawings[name] = own.drawings["strata"]
    order = sorted(range(len(keys)), key=lambda i: view.cases.conditions.index(keys[i][0]))
    stubs: list[list[Cell]] = stub_cells([keys[i] for i in order])
    draft.show(
        "schemes",
        f"{capital(view.quantity)} by reliability, with neighbors from either fold",
        ["Model", "Neighbors", view.strata.heading, "Cases", f"{view.quantity} ({draft.ci})"],
        [[*stub, *body[i]] for stub, i in zip(stubs, order, strict=True)],
        ["Training-dependent neighbors are cases that the model was trained on."],
        source="scheme_estimates",
        stubs=3,
    )
    if len(drawings) == 2:
        caption = (
            f"{capital(view.quantity)} by reliability, with neighbors from the test fold "
            "(training-independent) and from the training fold (training-dependent)."
        )
        draft.draw("schemes", Drawing(caption, partial(_figure, drawings), view.quantity))


def _figure(drawings: dict[str, Drawing]) -> pd.DataFrame:
    frames = [
        frame.assign(panel=[", ".join(filter(None, (own, name))) for own in frame["panel"]])
        for name, drawing in drawings.items()
        for frame in [drawing.data()]
    ]
    return pd.concat(frames, ignore_index=True)
