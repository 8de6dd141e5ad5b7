"""The one driver: choose the design, and estimate, compare and test each measure with it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rocstrata.analysis.added_value.design import AddedValueDesign
from rocstrata.analysis.cases.blanks import failed_check_of_blanks
from rocstrata.analysis.cases.design import CaseDesign
from rocstrata.analysis.datasets import DatasetDesign
from rocstrata.analysis.design import Design, Estimates
from rocstrata.analysis.direction import check_direction, direction_of
from rocstrata.analysis.readers.design import AgreementDesign, ReaderDesign
from rocstrata.analysis.sites import SiteDesign
from rocstrata.analysis.soft.design import SoftDesign
from rocstrata.analysis.summary import endpoints, subgroups, summaries
from rocstrata.choices import Style
from rocstrata.io.shapes.model import Cases
from rocstrata.options import Options
from rocstrata.results import AtHorizon, ByStyle, Part, Results
from rocstrata.results.direction import Direction
from rocstrata.results.estimates import MeasureResult

# The first that suits the cases is used.
DESIGNS: Sequence[type[Design[Any]]] = (
    AddedValueDesign,
    DatasetDesign,
    SoftDesign,
    AgreementDesign,
    ReaderDesign,
    SiteDesign,
    CaseDesign,
)


def analyze(cases: Cases, options: Options, tuning: Cases | None = None) -> Results:
    """`tuning` holds the cases of --choose-on."""
    results = _at_each_horizon(cases, options, tuning)
    if options.pairing is None and (failed := failed_check_of_blanks(results)):
        on_shared_cases = _at_each_horizon(cases, replace(options, pairing="shared"), tuning)
        results = on_shared_cases.adding(*failed)
    direction = direction_of(results)
    return results.adding(direction, ByStyle(partial(_summaries, results, direction)))


def _summaries(results: Results, direction: Direction, style: Style) -> Iterable[Part]:
    return summaries(replace(results, options=replace(results.options, style=style)), direction)


def _at_each_horizon(cases: Cases, options: Options, tuning: Cases | None) -> Results:
    """Without follow-up there is one analysis, and it has no horizon."""
    design_type = next(design for design in DESIGNS if design.suits(cases, options))
    designs = design_type.set_up(cases, options, tuning)
    parts: list[Part] = []
    for design in designs:
        if design.horizon is None:
            parts += _run(design)
        else:
            parts.append(AtHorizon(design.horizon, _run(design)))
    return Results(designs[0].options, (*parts, *designs[-1].over_all_horizons()))


def _run(design: Design[Estimates]) -> list[Part]:
    parts, every = list(design.overview()), list[Estimates]()
    for measure, cutoff in design.measures:
        layouts = design.estimate(measure, cutoff)
        for estimates in layouts:
            if design.options.command:  # a study's second scheme has none, and compares no models
                check_direction(estimates.result, design.options)
            parts.append(estimates.result)  # the estimates, their comparisons and overall tests
            parts += design.further_analyses(estimates)
        by_group = [estimates for estimates in layouts if estimates.layout.has_groups]
        if by_group and not design.options.dataset:
            parts.append(subgroups(by_group, design.options))
        every += layouts
    parts += design.final_analyses(every)
    if design.options.co_primary:
        results = [part for part in parts if isinstance(part, MeasureResult)]
        parts += endpoints(results, design.options)
    return parts
