"""The ROC comparison: strata, conditions, or both."""

import math

from rocstrata.analysis.blanks import add_shared_cases
from rocstrata.analysis.comparisons import COLUMNS, Compared, Overlaps, add_comparisons
from rocstrata.analysis.curves import add_curve_drawings, add_curve_points, add_curve_tests
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.estimates import add_estimates
from rocstrata.analysis.families import check_size, families
from rocstrata.analysis.filtering import add_filter
from rocstrata.analysis.groups import Grid, Group, fit_grid, strata_of, with_same_cases
from rocstrata.analysis.operating import add_operating_points, add_proportion_comparisons
from rocstrata.analysis.overall import add_overall_tests, cells_for
from rocstrata.analysis.pairwise import add_drawings, pair_finding
from rocstrata.analysis.resampling import add_bootstrap
from rocstrata.errors import counted
from rocstrata.io.cases import Cases
from rocstrata.options import Options

_MOST_NAMED = 4


def add_area_analysis(draft: Draft, cases: Cases, options: Options) -> Grid:
    strata = strata_of(cases, options)
    check_size([reading.condition for reading in cases.readings], strata, options.reference)
    draft.notes += [*cases.notes, *strata.notes]
    grid = with_same_cases(fit_grid(cases, strata, options, options.min_cases), options)
    estimates = add_estimates(draft, grid, options)
    add_curve_drawings(draft, grid, options)
    draft.add("comparisons", [], COLUMNS)
    overlaps = Overlaps()
    compared = [
        add_comparisons(draft, grid, family, overlaps, options)
        for family in families(grid, options.reference)
    ]
    for item in compared:
        add_shared_cases(draft, grid, item, options)
    if not compared:
        draft.note_idle(("adjust", "alternative", "margin", "min_cases"), "nothing is compared")
    if not strata.by_reliability:
        draft.note_idle(["reliability_from"], "there are no reliability strata")
    if not options.bootstrap:
        idle = ["workers"] if "classifier" in options.accepted else ["workers", "seed"]
        draft.note_idle(idle, "there is no --bootstrap")
    tests = add_overall_tests(draft, grid, compared, overlaps, options)
    add_drawings(draft, [c.pairwise for c in compared if c.family.kind != "against_all"])
    if options.at_fpf:
        add_curve_points(draft, grid, options.at_fpf, (), options.confidence_level)
    for item in compared:
        add_curve_tests(draft, item, options)
    if options.threshold is not None:
        add_operating_points(draft, grid, options.threshold, options.confidence_level)
        for item in compared:
            add_proportion_comparisons(draft, grid, item.family, options.threshold, options)
    if options.filter:
        add_filter(draft, grid, options)
    if options.bootstrap:
        add_bootstrap(draft, grid, compared, options)
    if any(group.untested for group in grid.groups):
        draft.methods.append(
            f"Groups with fewer than {options.min_cases} cases of either class were not tested."
        )
    add_area_findings(draft, grid, estimates)
    _add_test_findings(draft, grid, compared, tests)
    return grid


def add_area_findings(draft: Draft, grid: Grid, estimates: dict[Group, Row]) -> None:
    rows = [estimates[group] for group in grid.conditions]
    known = sorted((row for row in rows if not math.isnan(row["auc"])), key=lambda r: -r["auc"])
    if len(known) > _MOST_NAMED:
        known = [known[0], known[-1]]
    parts = [
        draft.style.interval(row["auc"], row["ci_low"], row["ci_high"])
        + f" for {row['condition']}" * (len(rows) > 1)
        for row in known
    ]
    lead = f"Over all {counted(len(grid.cases.truth), 'case')}, {grid.area} ({draft.ci})"
    if not parts:
        draft.findings.append("No area could be estimated, because a class is missing.")
    elif len(rows) > _MOST_NAMED and len(parts) == 2:
        draft.findings.append(f"{lead} ranged from {parts[1]} to {parts[0]}.")
    else:
        draft.findings.append(f"{lead} was {_series(parts)}.")


def _series(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _add_test_findings(
    draft: Draft, grid: Grid, compared: list[Compared], tests: list[Row]
) -> None:
    for row in tests if len(grid.rows) <= _MOST_NAMED else []:
        if row["test"] == "trend" and not math.isnan(row["pvalue"]):
            style = cells_for(draft, row).style
            verb = "rose" if row["statistic"] > 0 else "fell"
            verb = verb if style.is_significant(row["pvalue"]) else "showed no significant trend"
            subject = f"For {row['condition']}, accuracy" if len(grid.rows) > 1 else "Accuracy"
            draft.findings.append(
                f"{subject} {verb} with reliability ({style.p_equals(row['pvalue'])})."
            )
    for kind in ("conditions", "strata"):
        chosen = [item.pairwise for item in compared if item.family.kind == kind]
        draft.findings += pair_finding(chosen, kind)
