"""Find who can enter a reader study's analysis, with all cases and in each group."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff, cutoffs_of
from rocstrata.analysis.readers.panel import Panel
from rocstrata.analysis.readers.ratios import RatioPanel, rates_of
from rocstrata.analysis.readers.unbiased import UnbiasedPanel, check_unbiased
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.strata import strata_of
from rocstrata.errors import InputError
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.influence import UnitInfluence
from rocstrata.inference.keys import ALL, Grid, Key
from rocstrata.inference.resampling import jackknife
from rocstrata.io.labels import find_label
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing
from rocstrata.progress import track
from rocstrata.results.checks import MethodChange
from rocstrata.results.layout import LeftOutReader, Strata
from rocstrata.roc.area import RocArea
from rocstrata.roc.fit_checks import fault_of
from rocstrata.roc.models import EMPIRICAL, roc_model

_UNREAD = "no cases"


class _Grids(NamedTuple):
    estimates: Grid  # each a mean over its runs, if it has any
    runs: Grid


@dataclass(frozen=True, eq=False)
class ReaderStudy:
    cases: Cases
    options: Options
    ranked: Ranked
    model: str | None  # the standalone reader
    scores_are_readers: bool  # for want of a reader column

    @classmethod
    def of(cls, cases: Cases, options: Options) -> "ReaderStudy":
        readings = cases.readings
        scores_are_readers = (
            options.standalone is not None and not cases.readers and len(cases.conditions) > 2
        )
        if scores_are_readers:
            readings = [replace(r, condition="score", reader=r.condition) for r in readings]
        readers = {reading.reader for reading in readings}
        if len(readers) < 2 or None in readers:
            raise InputError(
                "A reader study needs a column that names at least two readers. Pass --reader "
                "COLUMN; for a single reader, run rocstrata compare."
            )
        if len(cases.tasks) > 1 or (len(cases.iterations) > 1 and cases.is_imputed):
            raise InputError(
                "A reader study takes one finding and one reading of each case. Pick one with "
                "--where, --truth or --positive."
            )
        check_limit("readings", len(readings), "Pick readers or modalities with --where.")
        if len(cases.iterations) < 2:
            readings = [replace(r, iteration=None) for r in readings]
        cases = replace(cases, readings=[replace(r, reliability=None, task=None) for r in readings])
        model = None
        if options.standalone is not None:
            place = find_label(options.standalone, cases.readers, "the readers (--standalone)")
            model = cases.readers[place]
        ranked = Ranked(cases, strata_of(cases, options), options)
        return cls(cases, options, ranked, model, scores_are_readers)

    def checked(self) -> tuple["ReaderStudy", list[MethodChange]]:
        """With empirical curves in place of default fits that ties leave mostly extrapolated.

        Among many readings some fit is often degenerate, and reader studies keep those.
        """
        model, fits = roc_model(self.options.model), dict[str, list[RocArea]]()
        if "model" in self.options.given or not model.is_fitted:
            return self, []
        for reading in self.cases.readings:
            if (sample := self.ranked.whole(reading)).has_ties:
                name = f"{reading.reader} in {reading.condition}"
                fits.setdefault(name, []).append(model.estimate(sample))
        fault = fault_of(fits)
        if fault is None or fault.check != "extrapolated":
            return self, []
        options = replace(self.options, model=EMPIRICAL.name)
        study = replace(self, options=options, ranked=replace(self.ranked, options=options))
        return study, [MethodChange(*fault)]

    def decisions(self) -> tuple["ReaderStudy", list[ChosenCutoff]]:
        """The study to which the cut-offs apply, and those cut-offs.

        With --decision, that is a study of its own: the readers' yes or no on the same cases.
        """
        cases, options = self.cases, self.options
        decisions = [r.decision for r in cases.readings if r.decision is not None]
        if not decisions:
            return self, cutoffs_of(cases, options, self.ranked.whole)
        Situation.DECISION.check(options)
        (column,) = cases.columns["decision"]
        first, *others = decisions
        is_shared = any(other is first for other in others)
        if is_shared or all(np.array_equal(other, first, equal_nan=True) for other in others):
            raise InputError(
                f"'{column}' does not differ between readings, so it is no reader's decision. "
                "--decision needs a row per reading, with one rating; pick it with --score."
            )
        both = zip(cases.readings, decisions, strict=True)
        readings = [replace(reading, score=decision, sign=1) for reading, decision in both]
        cases = replace(cases, readings=readings)
        decided = replace(self, cases=cases, ranked=Ranked(cases, self.ranked.factors, options))
        return decided, [
            ChosenCutoff(f"{column} = yes", is_decision=True, values=dict.fromkeys(readings, 1.0))
        ]

    def is_of_readers(self, strata: Strata) -> bool:
        """Whether a factor describes the readers, and not the cases."""
        readings = zip(self.cases.readings, strata.codes, strict=True)
        return all(len(np.unique(codes[~np.isnan(r.score)])) < 2 for r, codes in readings)

    def panels(
        self, measure: Measure, cutoff: ChosenCutoff | None
    ) -> tuple[Panel, list[tuple[Strata, list[Panel]]]]:
        """That of all cases and readers, and those of each factor's groups that have one."""
        if self.options.covariance == "u-statistic":
            check_unbiased(self.cases, measure, self.options)
        place = Key("", measure=measure.name)
        grid, runs = self._grids(measure, measure, cutoff)
        rates = {rate: self._grids(rate, measure, cutoff) for rate in rates_of(measure)}

        def panel(place: Key, *, of_readers: bool = False) -> Panel:
            estimates = {k: e for k, e in grid.items() if self._belongs(k, e, place, of_readers)}
            return self._panel(estimates, runs, rates, measure, cutoff, place)

        whole, groups = panel(place), list[tuple[Strata, list[Panel]]]()
        for strata in self.ranked.factors:
            panels, of_readers = [], self.is_of_readers(strata)
            for group in strata.keys_of(place):
                with suppress(InputError):  # the report names the groups without a panel
                    panels.append(panel(group, of_readers=of_readers))
            groups.append((strata, panels))
        return whole, groups

    def _grids(self, measure: Measure, under: Measure, cutoff: ChosenCutoff | None) -> _Grids:
        """With the keys of the measure `under`."""
        leaves = self.ranked.leaves(replace(measure, name=under.name), cutoff)
        means = self.ranked.averaged(leaves)
        return _Grids(
            Grid((key, estimate) for key, estimate in means.items() if key.iteration is None),
            Grid((key, leaf) for key, leaf in leaves.items() if key.iteration is not None),
        )

    def _belongs(self, key: Key, estimate: CoreEstimate, place: Key, of_readers: bool) -> bool:
        """Every group of readers is set against the same model."""
        if of_readers and key.reader == self.model:
            return key.group == ALL
        is_there = (key.factor, key.group) == (place.factor, place.group)
        return is_there and (not of_readers or estimate.n > 0)

    def _panel(
        self,
        estimates: dict[Key, CoreEstimate],
        runs: Grid,
        rates: Mapping[Measure, _Grids],
        measure: Measure,
        cutoff: ChosenCutoff | None,
        place: Key,
    ) -> Panel:
        fewest = 2 if place.group == ALL else self.options.min_cases
        # A ratio needs no value of its own where both of its rates have one.
        needed: list[Mapping[Key, CoreEstimate]] = [grids.estimates for grids in rates.values()]
        flaws = {}
        for key in estimates:
            least = 2 if key.reader == self.model else fewest
            reasons = (_flaw(grid[key], least) for grid in needed or [estimates])
            flaws[key] = next(filter(None, reasons), "")
        people = {key: flaw for key, flaw in flaws.items() if key.reader != self.model}
        by_modality, nested, left_out = _usable_readings(people)
        standalone = {}
        if self.model is not None:
            standalone = _standalone(flaws, list(by_modality), self.model)
        used = [*(key for keys in by_modality.values() for key in keys), *standalone.values()]
        common: dict[str, Any] = {
            "options": self.options,
            "has_cutoff": cutoff is not None,
            "place": place,
            "by_modality": by_modality,
            "nested": nested,
            "left_out": left_out,
            "standalone": standalone,
        }

        def fields(
            measure: Measure, estimates: dict[Key, CoreEstimate], runs: Grid
        ) -> dict[str, Any]:
            unit_influence = self._unit_influence({key: estimates[key] for key in used}, measure)
            return dict(
                common,
                measure=measure,
                estimates=estimates,
                runs=runs,
                unit_influence=unit_influence,
            )

        if rates:
            panels = [Panel(**fields(rate, *grids)) for rate, grids in rates.items()]
            return RatioPanel(
                **common,
                measure=measure,
                estimates=estimates,
                runs=runs,
                unit_influence={},
                rates=panels,
            )
        if self.options.covariance == "u-statistic":
            cuts = cutoff.values if cutoff else {}
            thresholds = {(r.condition, r.reader): r.sign * cut for r, cut in cuts.items()}
            truth = self.cases.truth == 1
            return UnbiasedPanel(
                **fields(measure, estimates, runs), truth=truth, thresholds=thresholds
            )
        return Panel(**fields(measure, estimates, runs))

    def _unit_influence(
        self, used: Mapping[Key, CoreEstimate], measure: Measure
    ) -> dict[Key, UnitInfluence]:
        unit_influence = [estimate.unit_influence for estimate in used.values()]
        if self.options.covariance == "jackknife":
            deleted = jackknife(list(used.values()), self.options.workers)
            unit_influence = list(track(deleted, "Jackknife", len(used), self.options.progress))
        if not all(np.isfinite(item.values).all() for item in unit_influence):
            raise InputError(
                f"Without one case, {measure.name} has no value for some reader. Use "
                "--covariance influence."
            )
        return dict(zip(used, unit_influence, strict=True))


def _usable_readings(
    flaws: Mapping[Key, str],
) -> tuple[dict[str, list[Key]], bool, list[LeftOutReader]]:
    """Each modality's readings, whether its readers are its own, and who is left out."""
    keys = {(key.condition, str(key.reader)): key for key in flaws}
    modalities = list(dict.fromkeys(modality for modality, _ in keys))
    readers = list(dict.fromkeys(reader for _, reader in keys))
    nested = len(keys) == len(readers) and len(modalities) > 1
    left_out: dict[str, LeftOutReader] = {}
    for reader, modality in product(readers, modalities):
        if (modality, reader) in keys:
            flaw = flaws[keys[modality, reader]]
        else:
            flaw = "" if nested else _UNREAD
        if flaw:
            left_out.setdefault(reader, LeftOutReader(reader, modality, flaw))
    kept = [reader for reader in readers if reader not in left_out]
    by_modality = {
        m: [keys[m, reader] for reader in kept if (m, reader) in keys] for m in modalities
    }
    if min(map(len, by_modality.values()), default=0) < 2:
        named = [f"'{reader}' (in '{m}', {why})" for reader, m, why in left_out.values()]
        cause = f" These have none: {listing(named, most=4, quote=False)}." if named else ""
        raise InputError(
            "The Obuchowski-Rockette analysis needs at least two readers with a value in every "
            f"modality, or two of its own in each.{cause} Pick modalities with --where, or name "
            "a model with --standalone."
        )
    return by_modality, nested, list(left_out.values())


def _flaw(estimate: CoreEstimate, fewest: int) -> str:
    """Why a reading cannot enter the analysis, if it cannot."""
    if math.isnan(estimate.value):
        return estimate.reason or "there is no value"
    if min(estimate.independent_sizes) < 2:
        return "a class is a single case or cluster"
    if estimate.smaller_class_size < fewest:
        return f"a class has fewer than {fewest} cases"
    return ""


def _standalone(flaws: Mapping[Key, str], modalities: list[str], model: str) -> dict[str, Key]:
    readings = {key.condition: key for key in flaws if key.reader == model}
    by_modality = {}
    for modality in modalities:
        # A model with one reading is set against every modality.
        key = next(iter(readings.values())) if len(readings) == 1 else readings.get(modality)
        if key is None or flaws[key]:
            raise InputError(
                f"The standalone '{model}' has no value: in '{modality}', "
                f"{_UNREAD if key is None else flaws[key]}. Pick modalities with --where."
            )
        by_modality[modality] = key
    return by_modality
