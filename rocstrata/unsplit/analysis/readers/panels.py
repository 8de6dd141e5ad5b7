"""Find a reader study's design, and who can enter its analysis."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rocstrata.errors import Caution, InputError, listing
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL, Key
from rocstrata.inference.resampling import jackknife
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import find_label
from rocstrata.limits import check_limit
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.unsplit.analysis.crisp.grid import Samples
from rocstrata.unsplit.analysis.crisp.strata import strata_of
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.readers.panel import Panel
from rocstrata.unsplit.sections.view import Cutoff, Strata


@dataclass(frozen=True, eq=False)
class Study:
    cases: Cases
    options: Options
    samples: Samples
    factors: list[Strata]
    of_readers: set[str | None]  # the factors that describe readers, and not cases
    model: str | None  # the standalone reader

    @classmethod
    def of(cls, cases: Cases, options: Options, notes: list[str]) -> "Study":
        if options.standalone is not None and not cases.readers and len(cases.readings) > 2:
            notes.append("There is no reader column, so each score is taken as one reader's.")
            cases = replace(
                cases,
                readings=[
                    replace(r, condition="score", reader=r.condition) for r in cases.readings
                ],
            )
        if len(cases.readers) < 2 or any(reading.reader is None for reading in cases.readings):
            raise InputError(
                "A reader study needs a column that names at least two readers. Pass --reader "
                "COLUMN; for a single reader, run rocstrata compare."
            )
        if len(cases.tasks) > 1 or len(cases.iterations) > 1:
            raise InputError(
                "A reader study takes one finding and one reading of each case. Pick one with "
                "--where, --truth or --positive."
            )
        check_limit("readings", len(cases.readings), "Pick readers or modalities with --where.")
        cases = replace(
            cases,
            readings=[
                replace(r, reliability=None, task=None, iteration=None) for r in cases.readings
            ],
        )
        model = None
        if options.standalone is not None:
            model = cases.readers[
                find_label(options.standalone, cases.readers, "the readers (--standalone)")
            ]
        factors = strata_of(cases, options)
        of_readers = {
            strata.factor
            for strata in factors
            if all(
                len(np.unique(c[~np.isnan(r.score)])) < 2
                for r, c in zip(cases.readings, strata.codes, strict=True)
            )
        }
        return cls(cases, options, Samples(cases, factors, options), factors, of_readers, model)

    def panels(
        self, measure: Measure, cutoff: Cutoff | None, draft: Draft
    ) -> tuple[Panel, list[tuple[Strata, list[Panel]]]]:
        """That of all cases and readers, and those of each factor's groups."""
        grid, place = self.samples.leaves(measure, cutoff), Key("", measure=measure.name)
        whole = self._panel(grid, measure, cutoff, place, draft)
        groups = []
        for strata in self.factors:
            found = []
            for name in strata.names:
                try:
                    found.append(
                        self._panel(
                            grid,
                            measure,
                            cutoff,
                            place.changed(factor=strata.factor, group=name),
                            draft,
                        )
                    )
                except InputError:
                    draft.notes.append(
                        f"In {strata.heading} = {name}, fewer than two readers have enough cases "
                        "in every modality, so it has no row."
                    )
            groups.append((strata, found))
        return whole, groups

    def _panel(
        self, grid: Grid, measure: Measure, cutoff: Cutoff | None, place: Key, draft: Draft
    ) -> Panel:
        of_readers, whole = place.factor in self.of_readers, place.group == ALL

        def belongs(key: Key) -> bool:
            if of_readers and key.reader == self.model:
                return key.group == ALL
            return (key.factor, key.group) == (place.factor, place.group) and bool(
                whole or not of_readers or grid[key].n
            )

        estimates = {key: estimate for key, estimate in grid.items() if belongs(key)}
        fewest = 2 if whole else self.options.min_cases
        lines, nested, left_out = _lines(
            {k: e for k, e in estimates.items() if k.reader != self.model}, fewest
        )
        within = "" if whole else f" of {place.factor} = {place.group}"
        if left_out:
            note = (
                f"Left out of the analysis{within}, because every modality needs a value: reader "
                f"{listing(left_out, quote=False)}."
            )
            draft.notes.append(Caution(note) if whole else note)
            draft.methods.append(note)
        standalone = {} if self.model is None else _standalone(estimates, list(lines), self.model)
        used = list(
            dict.fromkeys([*(key for line in lines.values() for key in line), *standalone.values()])
        )
        chosen = [estimates[key] for key in used]
        loadings = [estimate.loadings for estimate in chosen]
        if self.options.covariance == "jackknife":
            loadings = list(
                draft.track(jackknife(chosen, self.options.workers), "Jackknife", len(chosen))
            )
        if not all(np.isfinite(own.values).all() for own in loadings):
            raise InputError(
                f"Without one case, {measure.name} has no value for some reader. Use "
                "--covariance influence."
            )
        return Panel(
            self.cases,
            measure,
            cutoff,
            place,
            estimates,
            lines,
            nested,
            standalone,
            dict(zip(used, loadings, strict=True)),
            self.options.fixed,
        )


def _lines(
    estimates: dict[Key, Estimate], fewest: int
) -> tuple[dict[str, list[Key]], bool, list[str]]:
    """Each modality's readings, whether its readers are its own, and who is left out."""
    keys = {(key.condition, str(key.reader)): key for key in estimates}
    modalities, readers = (list(dict.fromkeys(pair[side] for pair in keys)) for side in (0, 1))
    nested = len(keys) == len(readers) and len(modalities) > 1
    flaws = {}
    for reader in readers:
        own = [m for m in modalities if (m, reader) in keys] if nested else modalities
        found = (
            _flaw(estimates[keys[m, reader]] if (m, reader) in keys else None, m, fewest)
            for m in own
        )
        flaws[reader] = next(filter(None, found), "")
    lines = {
        m: [keys[m, r] for r in readers if (m, r) in keys and not flaws[r]] for m in modalities
    }
    left_out = [f"'{reader}' ({flaw})" for reader, flaw in flaws.items() if flaw]
    if min(map(len, lines.values()), default=0) < 2:
        cause = f" These have none: {listing(left_out, most=4, quote=False)}." if left_out else ""
        raise InputError(
            "The Obuchowski-Rockette analysis needs at least two readers with a value in every "
            f"modality, or two of its own in each.{cause} Pick modalities with --where, or name "
            "a model with --standalone."
        )
    return lines, nested, left_out


def _flaw(estimate: Estimate | None, modality: str, fewest: int) -> str:
    if estimate is None or not math.isfinite(estimate.value):
        return f"in '{modality}', {estimate.reason if estimate else 'no cases'}"
    if min(estimate.units) < 2:
        return f"in '{modality}', a class is a single case or cluster"
    return (
        f"in '{modality}', a class has fewer than {fewest} cases"
        if estimate.fewest < fewest
        else ""
    )


def _standalone(
    estimates: dict[Key, Estimate], modalities: list[str], model: str
) -> dict[str, Key]:
    own = {key.condition: key for key in estimates if key.reader == model}
    found = {}
    for modality in modalities:
        key = next(iter(own.values())) if len(own) == 1 else own.get(modality)
        flaw = _flaw(None if key is None else estimates[key], modality, 2)
        if key is None or flaw:
            raise InputError(
                f"The standalone '{model}' has no value: {flaw}. Pick modalities with --where."
            )
        found[modality] = key
    return found
