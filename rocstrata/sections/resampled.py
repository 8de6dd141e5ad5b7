"""The bootstrap cross-check, and the permutation test of equal curves."""

import math

from rocstrata.errors import Caution
from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.comparisons import Bootstrap
from rocstrata.results.curves import Permutations
from rocstrata.sections.columns import Column, Columns, text
from rocstrata.sections.comparisons import family_in
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import legend, sidedness


@section.register
def _bootstrap(part: Bootstrap, draft: Draft) -> None:
    style = draft.style_of(draft.measures.get(part.rows[0][1].key.measure) if part.rows else None)
    make, options = Columns(style.sided(part.hypothesis.alternative)), draft.options

    def interval(row: Row) -> Cell:
        names = (
            ("ratio", "ratio_low", "ratio_high")
            if "ratio" in row
            else ("estimate", "ci_low", "ci_high")
        )
        value, low, high = (row[name] for name in names)
        why = "The resamples do not vary, so they give no interval." * math.isnan(low)
        own = make.of_differences if row.get("condition_y") else make
        return own.cells.interval(value, low, high, why, part.hypothesis.null + part.is_ratio)

    effect = "ratio" if part.is_ratio else "difference"
    columns = [
        text(f"{capital(part.quantity)} or {effect}", lambda row: row["name"]),
        Column(f"Estimate ({draft.ci})", interval),
        make.pvalue().of(lambda row: None if math.isnan(row["pvalue"]) else row),
        make.count("Resamples", "resamples"),
    ]
    footnotes = [
        f"Percentile intervals and unadjusted p from resampling {part.drawn}, with separate fits. "
        "The trained models are taken as given. "
        "Resamples that give no value, as where a group lacks a class, are not counted, nor is a "
        "test made that has too few of them to reject.",
        "An infinite value counts, but the ratio of two has no value." * part.is_ratio,
        sidedness(part.hypothesis, is_ratio=part.is_ratio),
    ]
    rows = [row | {"name": name} for name, row in part.rows]
    title = f"Bootstrap cross-check of {part.quantity}"
    draft.show("bootstrap", title, columns, rows, footnotes, main=True)
    draft.closing.append(
        f"As a cross-check, {part.drawn} were resampled {options.bootstrap:,} times (seed "
        f"{options.seed})."
    )


@section.register
def _permutations(part: Permutations, draft: Draft) -> None:
    family, make = family_in(draft, part.layout, part.family), draft.columns
    columns = [
        text("Comparison", family.name),
        make.number("Statistic", "statistic"),
        make.pvalue(),
        make.pvalue("Adjusted p", "pvalue_adjusted"),
    ]
    count, seed = draft.options.permutations, draft.options.seed
    how = f"Venkatraman's test with {count:,} permutations (seed {seed})"
    footnotes = [f"By {how}; where pairing is partial, on the shared cases.", legend([family])]
    title = f"Tests of equal curves {family.title}"
    draft.show(
        "curve_tests", title, columns, part.family.rows, footnotes, source="tests", main=True
    )
    if not part.family.tested:
        draft.notes.append(Caution(f"--permutations gave no test of the curves {family.title}."))
        return
    family.describe_adjustment()
    sources = draft.cite("Venkatraman and Begg 1996", "Venkatraman 2000")
    draft.closing.append(
        f"Whole curves were compared by {how} ({sources}), with curves taken as linear within ties."
    )
