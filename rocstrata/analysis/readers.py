"""Reader studies."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.errors import Caution, InputError, listing
from rocstrata.inference.estimate import Estimate, covariance
from rocstrata.inference.loadings import gram
from rocstrata.inference.resampling import jackknife
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import Sheet, find_label
from rocstrata.limits import check_limit
from rocstrata.measures.curve import AUC
from rocstrata.options import Options, in_panels
from rocstrata.report.report import Report
from rocstrata.sections.draft import Draft
from rocstrata.sections.readers.contrasts import add_contrasts
from rocstrata.sections.readers.estimates import add_reader_estimates
from rocstrata.sections.readers.panel import Key, Panel


def run(table_or_path: Source | Sequence[Source], given: Options) -> Report:
    sheets = open_sheets(table_or_path, given)
    return reader_report(load_cases(sheets, given), sheets, given)


def reader_report(cases: Cases, sheets: list[Sheet], options: Options) -> Report:
    idle = (
        "measure",
        "pairing",
        "iteration",
        "threshold",
        "at_fpf",
        "min_cases",
        "filter",
        "bootstrap",
        "workers",
    )
    options.refuse([*in_panels("Strata", "Soft labels"), *idle], "a reader study")
    draft = Draft(options, "Reader study")
    draft.notes += cases.notes
    panel = fit_panel(cases, options, draft.notes)
    add_reader_estimates(draft, panel, options)
    add_contrasts(draft, panel, options)
    return draft.finish(sheets)


def fit_panel(cases: Cases, options: Options, notes: list[str]) -> Panel:
    if options.standalone is not None and not cases.readers and len(cases.readings) > 2:
        notes.append("There is no reader column, so each score is taken as one reader's.")
        renamed = [replace(r, condition="score", reader=r.condition) for r in cases.readings]
        cases = replace(cases, readings=renamed)
    if len(cases.readers) < 2 or any(reading.reader is None for reading in cases.readings):
        raise InputError(
            "A reader study needs a column that names at least two readers. Pass --reader COLUMN; "
            "for a single reader, run rocstrata compare."
        )
    check_limit("readings", len(cases.readings), "Pick readers or modalities with --where.")
    measure = replace(AUC, model=options.model)
    estimates = {
        (r.condition, str(r.reader)): measure(cases.cohort.sample(cases.truth, r.score))
        for r in cases.readings
    }
    model = None
    if options.standalone is not None:
        model = cases.readers[
            find_label(options.standalone, cases.readers, "the readers (--standalone)")
        ]
    modalities = list(dict.fromkeys(m for m, reader in estimates if reader != model))
    flaws = {
        reader: next(filter(None, (_flaw(estimates.get((m, reader)), m) for m in modalities)), "")
        for reader in cases.readers
        if reader != model
    }
    readers = [reader for reader, flaw in flaws.items() if not flaw]
    left_out = [f"'{reader}' ({flaw})" for reader, flaw in flaws.items() if flaw]
    if len(readers) < 2:
        cause = f" These have none: {listing(left_out, most=4, quote=False)}." if left_out else ""
        raise InputError(
            "The Obuchowski-Rockette analysis needs at least two readers with an area in every "
            f"modality; it cannot handle readers who are nested in modalities.{cause} Pick "
            "modalities with --where, or name a model with --standalone."
        )
    exclusions = [
        f"Left out reader {reader}, because every modality needs an area." for reader in left_out
    ]
    notes += map(Caution, exclusions)
    standalone = {} if model is None else _standalone_keys(estimates, modalities, model)
    used = list(
        dict.fromkeys([*((m, r) for m in modalities for r in readers), *standalone.values()])
    )
    chosen = [estimates[key] for key in used]
    matrix = gram(jackknife(chosen)) if options.covariance == "jackknife" else covariance(chosen)
    cases = replace(cases, exclusions=cases.exclusions + exclusions)
    places = {key: i for i, key in enumerate(used)}
    return Panel(cases, measure, estimates, modalities, readers, standalone, places, matrix)


def _flaw(estimate: Estimate | None, modality: str) -> str:
    if estimate is None or math.isnan(estimate.value):
        return f"in '{modality}', {estimate.reason if estimate else 'no cases'}"
    return (
        f"in '{modality}', a class is a single case or cluster" if min(estimate.units) < 2 else ""
    )


def _standalone_keys(
    estimates: dict[Key, Estimate], modalities: list[str], model: str
) -> dict[str, Key]:
    own = [key for key in estimates if key[1] == model]
    keys = {modality: own[0] if len(own) == 1 else (modality, model) for modality in modalities}
    for key in keys.values():
        if flaw := _flaw(estimates.get(key), key[0]):
            raise InputError(
                f"The standalone '{model}' has no area: {flaw}. Pick modalities with --where."
            )
    return keys
