"""Each reader's area in each modality, and who can enter the analysis."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.errors import Caution, InputError, listing
from rocstrata.io.cases import Cases
from rocstrata.io.sheet import find_label
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.categories import rank
from rocstrata.roc.covariance import influence_covariance, jackknife_covariance
from rocstrata.roc.models import roc_model
from rocstrata.roc.readers import ReaderAnova

Key = tuple[str, str]  # modality and reader


def spoken(kind: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{kind} {name}" if name.isdigit() else name


@dataclass(frozen=True, eq=False)
class Panel:
    cases: Cases
    estimates: dict[Key, AreaEstimate]
    modalities: list[str]
    readers: list[str]  # those with an area in every modality
    standalone: dict[str, Key]  # the model's reading to set against each modality
    places: dict[Key, int]
    covariance: Floats

    def keys(self, modality: str) -> list[Key]:
        return [(modality, reader) for reader in self.readers]

    def anova(self, rows: list[list[Key]], options: Options) -> ReaderAnova:
        areas = np.array([[self.estimates[key].auc for key in row] for row in rows])
        places = [self.places[key] for row in rows for key in row]
        return ReaderAnova(areas, self.covariance[np.ix_(places, places)], options.fixed)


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
    estimate = roc_model(options.model).estimate
    estimates = {
        (r.condition, str(r.reader)): estimate(rank(cases.truth, r.score), cases.cluster)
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
        cause = f" These have none: {listing(left_out, most=4, quote=False)}." * bool(left_out)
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
    covariance = (
        jackknife_covariance(chosen, options.model)
        if options.covariance == "jackknife"
        else influence_covariance(chosen)
    )
    cases = replace(cases, exclusions=cases.exclusions + exclusions)
    places = {key: i for i, key in enumerate(used)}
    return Panel(cases, estimates, modalities, readers, standalone, places, covariance)


def _flaw(estimate: AreaEstimate | None, modality: str) -> str:
    if estimate is None or math.isnan(estimate.auc):
        return f"in '{modality}', {estimate.reason if estimate else 'no cases'}"
    return f"in '{modality}', a class is a single case or cluster" * (
        min(estimate._independent_units) < 2
    )


def _standalone_keys(
    estimates: dict[Key, AreaEstimate], modalities: list[str], model: str
) -> dict[str, Key]:
    own = [key for key in estimates if key[1] == model]
    keys = {modality: own[0] if len(own) == 1 else (modality, model) for modality in modalities}
    for key in keys.values():
        if flaw := _flaw(estimates.get(key), key[0]):
            raise InputError(
                f"The standalone '{model}' has no area: {flaw}. Pick modalities with --where."
            )
    return keys
