"""A reader study's rows: each reader's estimate, each modality's mean, and the tests of those."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import ndtr

from rocstrata.analysis.design import Estimates
from rocstrata.analysis.estimates import concerns_of, estimate_row, run_spread, variance_of
from rocstrata.analysis.readers.panel import Panel, WeightedSum, anova_of
from rocstrata.arrays import Floats
from rocstrata.inference.comparison import PairComparison
from rocstrata.inference.families import Family, between_conditions
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.inference.readers import ReaderAnova
from rocstrata.inference.sample import Sample
from rocstrata.options import Options
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import Layout, ReaderPanel
from rocstrata.results.readers import ComponentRow, MeanCurves, VarianceComponents
from rocstrata.results.rows import ComparisonRow, Effect, EstimateRow, Row, TestRow
from rocstrata.results.runs import OverRuns, RunRow
from rocstrata.roc.points import tpf_at

_Row = TypeVar("_Row", bound=Row)
_FPF = np.union1d(np.linspace(0.01, 0.99, 99).round(2), ndtr(np.linspace(-4, -2.4, 9)))
_NO_INTERACTION = "this design has no such test, or fewer than two groups share two readers"


@dataclass(eq=False)
class ReaderEstimates(Estimates):
    layout: Layout
    options: Options
    panels: Sequence[Panel]  # that of all cases, or one for each group that has two readers
    of_readers: bool = False  # whether those are groups of readers, and not of cases

    def __post_init__(self) -> None:
        panels = {panel.place.group: _described(panel) for panel in self.panels}
        self.layout = replace(self.layout, panels=panels)

    @cached_property
    def result(self) -> MeasureResult:
        if not self.layout.reports_overall:
            return super().result
        used = list(self.panels[0].used.values())
        return replace(super().result, variance=variance_of(self.layout.measure, used))

    def rows(self) -> Iterator[EstimateRow]:
        for panel in self.panels:
            yield from (self._reader_row(panel, key) for key in panel.estimates)
            yield from (self._mean_row(panel, key) for key in panel.means if key.reader is None)

    def _reader_row(self, panel: Panel, key: Key) -> EstimateRow:
        estimate, measure = panel.estimates[key], panel.measure
        # Every group of readers has a row for the same standalone model.
        place = key.changed(factor=panel.place.factor, group=panel.place.group)
        row = estimate_row(place, measure, estimate, self.options, self.layout.cases.total)
        row = replace(row, tested=key in panel.used)
        if row.tested and self.layout.reports_overall:
            row = replace(row, concerns=concerns_of(measure, estimate, is_tested=False))
        return self._at_cutoff(panel.completed_estimate(row, key))

    def _mean_row(self, panel: Panel, key: Key) -> EstimateRow:
        readings, limits = panel.means[key], panel.interval(key)
        mean = panel.studentized(readings)
        row = EstimateRow(
            key=key,
            table="modalities",
            n_readers=len(readings),
            estimate=panel.mean(readings),
            auc=mean.value if panel.measure.is_area else math.nan,
            se=mean.se,
            df=mean.df,
            ci_low=limits.low,
            ci_high=limits.high,
            reason=panel.why_no_interval(readings) if math.isnan(limits.low) else "",
            record=limits.method,
        )
        return self._at_cutoff(panel.completed_estimate(row, key))

    def _at_cutoff(self, row: _Row) -> _Row:
        return replace(row, cutoff=self.layout.cutoff.label) if self.layout.cutoff else row

    # Pairs of means

    @cached_property
    def _tested(self) -> dict[str, Panel]:
        """By group, the panels that have every modality."""
        modalities = list(dict.fromkeys(name for p in self.panels for name in p.by_modality))
        return {
            panel.place.group: panel
            for panel in self.panels
            if panel.place.group != self.layout.strata.missing
            and list(panel.by_modality) == modalities
        }

    def families(self) -> list[Family]:
        """A factor's groups are adjusted as one family."""
        blocks = [list(means) for panel in self._tested.values() for means in panel.scopes.values()]
        kind = "conditions" if self.layout.reports_overall else "conditions_by_stratum"
        return between_conditions(blocks, self.options.reference, kind)

    def contrasts(self, family: Family) -> list[PairComparison]:
        return [self._tested[x.group].contrast(x, y) for x, y in family.pairs]

    def covariance(self, keys: Sequence[Key]) -> Floats | None:
        """The analysis of variance takes the modalities of one panel as exchangeable."""
        return np.eye(len(keys)) if len(self._tested) == 1 else None

    def completed(self, row: ComparisonRow, comparison: PairComparison) -> ComparisonRow:
        return self._at_cutoff(self._tested[row.key.group].completed_comparison(row))

    # The analysis of variance

    def _anovas(self) -> Iterator[tuple[Panel, Key, ReaderAnova]]:
        """One for each panel; against a standalone model, one for each of its modalities."""
        for panel in self._tested.values():
            if not panel.has_anova:
                continue
            for modality, means in panel.scopes.items():
                anova = panel.anova(list(means.values()), on_logs=panel.is_ratio)
                yield panel, panel.place.changed(condition=modality or ""), anova

    def overall_tests(self) -> list[TestRow]:
        return [self._f_test("modality", key, panel, anova) for panel, key, anova in self._anovas()]

    def variance_components(self) -> VarianceComponents:
        rows = [
            self._at_cutoff(ComponentRow(key=key, component=name, value=value))
            for _, key, anova in self._anovas()
            for name, value in anova.components.items()
        ]
        return VarianceComponents(self.layout, rows, any(panel.is_ratio for panel in self.panels))

    def _f_test(self, name: str, key: Key, panel: Panel, anova: ReaderAnova) -> TestRow:
        test, reason = anova.modality_test(), ""
        if math.isnan(test["pvalue"]):
            compared = [line for means in panel.scopes.values() for line in means.values()]
            reason = panel.why_no_interval(*compared)
        row = TestRow(
            key=key,
            test=name,
            statistic=test["statistic"],
            df=test["df"],
            df2=test["df2"],
            pvalue=test["pvalue"],
            reason=reason,
            record=Method("obuchowski_rockette"),
        )
        return self._at_cutoff(row)

    def interaction_tests(self) -> list[TestRow]:
        """One for each pair of modalities."""
        panels, rows = list(self._tested.values()), []
        pairs = [pair for family in self.families() for pair in family.pairs]
        for x, y in pairs:
            if x.group != panels[0].place.group:
                break
            key = x.changed(group="")
            if anova := _interaction(panels, x.condition, y.condition, of_readers=self.of_readers):
                row = self._f_test("interaction", key, panels[0], anova)
            else:
                row = TestRow(key=key, test="interaction", df2=math.nan, reason=_NO_INTERACTION)
            rows.append(self._at_cutoff(replace(row, versus=y.changed(group=""))))
        return rows

    # Of the panel of all cases

    def samples_of_means(self) -> dict[Key, list[Sample]]:
        (panel,) = self.panels
        return {
            name: [leaf.sample for key in readings for leaf in panel.estimates[key].leaves]
            for name, readings in panel.means.items()
        }

    def mean_curves(self) -> MeanCurves:
        """Averaged at each false-positive fraction: over a reader's runs, and then over readers."""
        (panel,), measure = self.panels, self.layout.measure
        tpf, areas = {}, {}
        for name, readings in panel.means.items():
            curves, reader_areas = [], []
            for key in readings:
                samples = [leaf.sample for leaf in panel.estimates[key].leaves]
                fits = [
                    measure.model.estimate(sample) for sample in samples if min(sample.unit_counts)
                ]
                if fits:
                    curve = np.mean([tpf_at(fit, _FPF).estimate for fit in fits], axis=0)
                    curves.append([0, *curve, 1])
                    reader_areas.append(np.mean([fit.value for fit in fits]))
            if not curves:
                continue
            tpf[name] = np.array(curves)
            areas[name] = Effect(float(np.mean(reader_areas)), math.nan, math.nan)
            if name.reader is None and (measure.is_area or "marks" in measure.needs):
                areas[name] = self.result.estimates[name].interval
        means = {name: by_reader.mean(axis=0) for name, by_reader in tpf.items()}
        return MeanCurves(np.array([0, *_FPF, 1]), tpf, means, areas, self.layout.cases.of_lesions)

    def over_runs(self) -> OverRuns:
        (panel,) = self.panels
        rows, spreads = [], []
        for key in panel.means:
            runs = panel.run_means(key)
            if len(runs) < 2:
                continue
            for label, value in runs.items():
                rows.append(self._at_cutoff(RunRow(key=key, iteration=label, estimate=value)))
            spreads.append(run_spread(key, runs.values()))
        return OverRuns(self.layout, rows, spreads)


def _described(panel: Panel) -> ReaderPanel:
    return ReaderPanel(
        size=len(panel.readers),
        left_out=panel.left_out,
        nested=panel.nested,
        standalone=next((key.reader for key in panel.standalone.values()), None),
        is_ratio_of_rates=len(panel.averaged) > 1,
    )


def _interaction(
    panels: Sequence[Panel], x: str, y: str, *, of_readers: bool
) -> ReaderAnova | None:
    """Groups take the place of modalities, and each reader's difference that of an estimate."""
    first, by_group = panels[0], []
    for panel in panels:
        keys = [panel.place.changed(condition=name) for name in (x, y)]
        by_group.append([panel.scope_of(*keys)[key] for key in keys])
    has_own_readers = first.nested and not first.standalone
    if len(panels) < 2 or (has_own_readers and (of_readers or len(panels) > 2)):
        return None
    if has_own_readers:
        # Nested readers have no difference between modalities, but one between two groups.
        by_modality = zip(*by_group, strict=True)
        differences = [_differences(*groups, matched=False) for groups in by_modality]
    else:
        differences = [_differences(*modalities, matched=True) for modalities in by_group]
    nested = has_own_readers or of_readers
    if nested:
        rows = [list(by_reader.values()) for by_reader in differences]
    else:
        shared = [name for name in differences[0] if all(name in other for other in differences)]
        rows = [[by_reader[name] for name in shared] for by_reader in differences]
    if min(map(len, rows)) < 2:
        return None
    return anova_of(panels, rows, nested=nested, on_logs=first.is_ratio)


def _differences(x: list[Key], y: list[Key], *, matched: bool) -> dict[str | None, WeightedSum]:
    """By reader. Readings that are `matched` are in one order, and the first may be the model's."""
    if matched:
        return {b.reader: {a: 1, b: -1} for a, b in zip(x, y, strict=True)}
    return {b.reader: {a: 1, b: -1} for a in x for b in y if a.reader == b.reader}
