"""Bring every known shape of table to the one that `load_cases` reads."""

from collections.abc import Callable

from rocstrata.io.shapes import classes, findings, frequencies, marks, panels, repeats, values
from rocstrata.io.shapes.roles import Roles, roles_for
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options

# Each returns the sheet as it is, or changed and with the roles that it found declared.
SHAPES: tuple[Callable[[Roles], Sheet], ...] = (
    marks.with_marks,
    repeats.with_resampling_labels,
    repeats.with_repeats,
    findings.with_findings,
    values.with_numeric_scores,
    frequencies.with_a_column_per_class,
    frequencies.with_counts,
    panels.with_a_column_per_reading,
    classes.with_class_scores,
    classes.with_winners_confidence,
    values.with_yes_or_no_tests,
)


def reshaped(sheets: list[Sheet], options: Options) -> list[Sheet]:
    sheets = findings.with_findings_across_files(roles_for(sheets, options)) or sheets
    for shape in SHAPES:
        # Scores by finding are arrays already, so their rows must stay as they are.
        sheets = [
            roles.sheet
            if roles.sheet.derived
            or (roles.sheet.tasks and len(sheets) == 1)
            or (roles.sheet.tasks and shape is not repeats.with_repeats)
            else shape(roles)
            for roles in roles_for(sheets, options)
        ]
    return sheets
