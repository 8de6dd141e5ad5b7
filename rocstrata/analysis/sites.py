"""The design of sites: each site is analyzed by its cases, and then all by random effects."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from rocstrata.analysis.cases.design import CaseDesign
from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cutoffs import are_yes_no_tests
from rocstrata.analysis.design import Estimates, adjust_family, hypothesis_of
from rocstrata.analysis.meta_analysis import (
    StudyGroups,
    are_binomial,
    are_compared_within,
    meta_analysis,
)
from rocstrata.analysis.prepare import Prepared, prepare
from rocstrata.choices import Inference
from rocstrata.errors import InputError
from rocstrata.inference.distributions import pvalue_of
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.families import Family, between_conditions
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.scales import LOG, Link
from rocstrata.inference.sites import (
    FEWEST_SITES,
    RandomEffects,
    effective_trials,
    error_of_difference,
    logits_suffice,
)
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.losses import IF_CALIBRATED
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing, shell_word
from rocstrata.results import Part
from rocstrata.results.checks import GroupsOfSites, MethodChange
from rocstrata.results.cutoffs import RATES
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Strata
from rocstrata.results.meta_analysis import MetaAnalysis
from rocstrata.results.rows import ComparisonRow, Effect, EstimateRow, OverSites

_ROUNDING = 1e-12
_NO_EFFECT = Effect(math.nan, math.nan, math.nan)


class SiteDesign(CaseDesign):
    def __init__(self, prepared: Prepared, study_groups: StudyGroups) -> None:
        super().__init__(prepared)
        self._study_groups = study_groups

    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        return bool(options.sites)

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> Sequence[Self]:
        """Groups of whole studies are compared over the studies, and not by their summed tables."""
        Situation.ONE_READER.check(options)
        cases, tuning = cases.without_readers(), tuning and tuning.without_readers()
        groups = _groups_of_studies(cases) if are_yes_no_tests(cases) else {}
        if groups and options.measure:
            raise InputError(
                f"Each site has one value of {listing(groups)}, and only the bivariate model "
                "compares such groups. Leave out --measure, or pick one group with --where."
            )
        factors = {name: names for name, names in cases.factors.items() if name not in groups}
        if cases.are_of_tables and (within := sorted(factors.keys() - cases.columns["sites"])):
            crossed = shell_word(f"{options.sites}+{within[0]}")
            raise InputError(
                f"Some values of '{options.sites}' have tables in several groups of "
                f"{listing(within)}. To take each as a study of its own, pass --sites {crossed}."
            )
        every = prepare(replace(cases, factors=factors), options, tuning)
        return [cls(prepared, groups) for prepared in every]

    def overview(self) -> Iterator[Part]:
        yield from super().overview()
        if groups := _groups_of_studies(self._prepared.cases):
            yield GroupsOfSites(list(groups))

    @property
    def _pools_rates_together(self) -> bool:
        """With --measure, each measure is pooled alone."""
        return not self.options.measure and {m.name for m, _ in self.measures} >= set(RATES)

    def further_analyses(self, estimates: CaseEstimates) -> Iterator[Part]:
        yield from super().further_analyses(estimates)
        layout = estimates.layout
        # The area of a yes/no test is only the mean of its two rates.
        is_of_rates = layout.measure.name in RATES or (layout.measure.is_area and layout.are_yes_no)
        if layout.strata.are_sites and not (is_of_rates and self._pools_rates_together):
            yield SiteEstimates(estimates).result

    def final_analyses(self, estimates: Sequence[CaseEstimates]) -> Iterator[Part]:
        if self._pools_rates_together:
            by_site = [item for item in estimates if item.layout.strata.are_sites]
            rates = ([item for item in by_site if item.measure.name == name] for name in RATES)
            for sensitivity, specificity in zip(*rates, strict=True):
                yield from self._pooled_rates(sensitivity, specificity)
        yield from super().final_analyses(estimates)

    def _pooled_rates(self, *rates: CaseEstimates) -> Iterator[Part]:
        together = meta_analysis(rates[0], rates[1], self._study_groups)
        if together:
            if not are_compared_within(together.summaries):
                Situation.INDIRECT.check(self.options)
            yield together
        elif self._study_groups:
            raise InputError(
                f"The bivariate model has no fit here, so it cannot compare the groups of "
                f"{listing(self._study_groups)}. It needs 4 studies of independent cases, with "
                "some false positives and some false negatives. Analyze each group with --where."
            )
        else:
            yield MethodChange("bivariate" if are_binomial(rates[0]) else "not binomial", [])
        for rate in rates:
            yield (_BivariateRate(rate, together) if together else SiteEstimates(rate)).result


def _groups_of_studies(cases: Cases) -> StudyGroups:
    """The columns of --by that have one value in each site, with the value of each."""
    (sites,) = cases.columns["sites"]
    groups = {}
    for factor, names in cases.factors.items():
        codes = [
            np.array([reading.groups[factor], reading.groups[sites]])[:, reading.is_scored]
            for reading in cases.readings
        ]
        pairs = np.unique(np.hstack(codes), axis=1)
        pairs = pairs[:, (pairs >= 0).all(axis=0)]
        if factor != sites and len(set(pairs[1])) == pairs.shape[1]:
            groups[factor] = {cases.factors[sites][site]: names[code] for code, site in pairs.T}
    return groups


class _Site(NamedTuple):
    """One site's estimate or difference, as it enters the random-effects model."""

    effect: Effect  # as it is printed
    value: float = math.nan  # on the scale of the link
    se: float = math.nan
    left_out: str = ""  # why
    is_perfect: bool = False
    proportion: CoreEstimate | None = None  # the estimate, if it is a proportion of its cases


class _Pooled(NamedTuple):
    effect: Effect
    pvalue: float
    over_sites: OverSites
    reason: str  # why there is no summary


class SiteEstimates(Estimates):
    """The random-effects mean of each condition, and of each difference, over the sites."""

    def __init__(self, within: CaseEstimates) -> None:
        self._within, self.options = within, within.options
        self._sites = within.layout.strata
        self.layout = replace(
            within.layout, design="sites", strata=Strata(), reports_overall=True, repeated=()
        )

    def rows(self) -> Iterator[EstimateRow]:
        for overall in self.layout.overall:
            link = _link_of_estimates(self._within[overall])
            sites = {key.group: self._site_estimate(key, link) for key in self._keys_of(overall)}
            # Only an area has a value that means no effect.
            hypothesis = Hypothesis() if self.layout.measure.is_area else None
            effect, pvalue, over_sites, reason = self._pooled(sites, link, hypothesis)
            if not reason and self._are_all_at_one_end(sites):
                # Half an error at each site would pull the mean, and its interval, off the data.
                effect = self._within.result.estimates[overall].interval
                over_sites = OverSites(link.name, over_sites.by_site, over_sites.left_out, ())
            row = EstimateRow(
                key=overall,
                estimate=effect.value,
                ci_low=effect.low,
                ci_high=effect.high,
                reason=reason,
                over_sites=over_sites._replace(pvalue=pvalue),
            )
            yield self._within.at_cutoff(row)

    def _are_all_at_one_end(self, sites: Mapping[str, _Site]) -> bool:
        """Whether every site's proportion is 1, or every one 0. metafor moves those inward."""
        is_pooled = self.options.inference != "classical" and not self.layout.measure.is_area
        known = {site.effect.value for site in sites.values() if not math.isnan(site.effect.value)}
        return is_pooled and len(known) == 1 and any(site.is_perfect for site in sites.values())

    def families(self) -> list[Family]:
        return between_conditions([list(self.layout.overall)], self.options.reference)

    def compare(self, family: Family, measure: Measure | None = None) -> Comparisons:
        """Each pair's differences within the sites are pooled, and not its two means."""
        measure = self.layout.measure
        hypothesis = hypothesis_of(measure, self.options)
        within = self._within.result.family("conditions_by_stratum")
        assert within is not None
        link = LOG if within.is_ratio else _link_of_differences(self._within[family.pairs[0][0]])
        by_pair = {(row.key, row.versus): row for row in within.rows}
        rows = []
        for x, y in family.pairs:
            pairs = zip(self._keys_of(x), self._keys_of(y), strict=True)
            sites = {pair[0].group: self._site_difference(by_pair[pair]) for pair in pairs}
            effect, pvalue, over_sites, reason = self._pooled(sites, link, hypothesis)
            row = ComparisonRow(
                key=x, versus=y, pvalue=pvalue, reason=reason, over_sites=over_sites
            )
            if within.is_ratio:
                row = replace(row, ratio=effect.value, ratio_low=effect.low, ratio_high=effect.high)
            else:
                row = replace(row, difference=effect.value, ci_low=effect.low, ci_high=effect.high)
            rows.append(self._within.at_cutoff(row))
        return adjust_family(Comparisons(family.kind, measure, rows, hypothesis), self.options)

    def _keys_of(self, overall: Key) -> list[Key]:
        return [key for key in self._sites.keys_of(overall) if key.group != self._sites.missing]

    def _site_estimate(self, key: Key, link: Link) -> _Site:
        estimate, row = self._within[key], self._within.result.estimates[key]
        value, se, binomial_variance = estimate.value, estimate.se, estimate.rule.model
        is_inside = link.low + _ROUNDING < value < link.high - _ROUNDING
        is_perfect = False
        if binomial_variance and math.isfinite(value) and not (is_inside or row.untested):
            # Leaving it out would lower the mean. It gets half an error, and the variance of that.
            is_perfect, sizes = True, estimate.effective_sizes
            proportion = (min(sizes) * value / link.high + 0.5) / (min(sizes) + 1)
            value = proportion * link.high
            se = link.high * math.sqrt(binomial_variance(sizes, np.asarray(proportion)))
        if row.untested or not (se > 0 and (is_inside or is_perfect)):
            why = row.untested or estimate.reason or "no standard error"
            return _Site(row.interval, left_out=why)
        return _Site(
            row.interval,
            float(link.forward(value)),
            se / float(link.slope(value)),
            is_perfect=is_perfect,
            proportion=estimate if binomial_variance else None,
        )

    def _site_difference(self, row: ComparisonRow) -> _Site:
        if not row.is_tested:
            why = row.untested_sides[0].why if row.untested_sides else row.reason
            return _Site(row.effect, left_out=why or "no standard error")
        (value, low, high), se = row.effect, row.se
        if row.se_log is not None:
            with np.errstate(divide="ignore"):
                value, low, high = np.log(row.effect).tolist()
            se = row.se_log
        elif math.isnan(se):
            # A perfect estimate shows no variance, which leaves that of the other.
            se = float(np.fmax(self._within[row.key].se, self._within[row.versus].se))
        se = error_of_difference(se, (low, high), self.options.confidence_level)
        if not (0 < se < math.inf and math.isfinite(value)):
            return _Site(row.effect, left_out="no standard error")
        return _Site(row.effect, value, se)

    def _pooled(
        self, sites: Mapping[str, _Site], link: Link, hypothesis: Hypothesis | None
    ) -> _Pooled:
        used = [site for site in sites.values() if not site.left_out]
        over_sites = OverSites(
            link.name,
            by_site={name: site.effect for name, site in sites.items()},
            left_out={name: site.left_out for name, site in sites.items() if site.left_out},
            perfect=[name for name, site in sites.items() if site.is_perfect],
        )
        if reason := self._why_not_pooled(used):
            return _Pooled(_NO_EFFECT, math.nan, over_sites, reason)

        of_counts = _model_of_counts(used, link, self.options.inference)
        values, errors = np.array([(site.value, site.se) for site in used]).T
        model = of_counts or RandomEffects.of(values, errors)
        if self.options.inference == "classical":
            mean, new_site = model.hartung_knapp()
        else:
            mean, new_site = model.averaged_over_tau2()
        level = self.options.confidence_level
        numbers = link.back([model.mean, *mean.interval(level), *new_site.interval(level)])
        value, low, high, new_low, new_high = np.clip(numbers, link.low, link.high).tolist()
        pvalue = math.nan
        if hypothesis:
            null = math.log1p(hypothesis.null) if link is LOG else hypothesis.null
            pvalue = pvalue_of(mean.statistic(null), hypothesis.alternative, mean.df)
        over_sites = over_sites._replace(
            by_counts=of_counts is not None,
            tau2=model.tau2,
            i2=model.i2,
            prediction_low=new_low,
            prediction_high=new_high,
        )
        return _Pooled(Effect(value, low, high), pvalue, over_sites, "")

    def _why_not_pooled(self, sites: Sequence[_Site]) -> str:
        if IF_CALIBRATED in self.layout.measure.companions:
            return (
                "noise raises each site's value, and more sites do not average that out. Pool "
                "calibration_slope and observed_expected instead"
            )
        if len(sites) < FEWEST_SITES:
            return f"fewer than {FEWEST_SITES} sites have an estimate"
        return ""


class _BivariateRate(SiteEstimates):
    """Sensitivity or specificity, with the means that the bivariate model gave."""

    def __init__(self, within: CaseEstimates, together: MetaAnalysis) -> None:
        super().__init__(within)
        self._summaries = together.summaries

    def rows(self) -> Iterator[EstimateRow]:
        name = self.layout.measure.name
        for key, summary in zip(self.layout.overall, self._summaries, strict=True):
            pooled = summary.rows[name]
            over_sites = OverSites(
                "logit",
                by_site={study.name: getattr(study, name) for study in summary.studies},
                left_out={},
                perfect=(),
                is_bivariate=True,
                tau2=pooled.tau2,
                prediction_low=pooled.prediction_low,
                prediction_high=pooled.prediction_high,
            )
            value, low, high = pooled.interval
            row = EstimateRow(
                key=key, estimate=value, ci_low=low, ci_high=high, over_sites=over_sites
            )
            yield self._within.at_cutoff(row)

    def families(self) -> list[Family]:
        return super().families() if are_compared_within(self._summaries) else []


def _link_of_estimates(estimate: CoreEstimate) -> Link:
    """The logit for a bounded measure, areas too; and else the measure's own."""
    link = estimate.rule.link
    return replace(link, name="logit") if math.isfinite(link.high - link.low) else link


def _link_of_differences(estimate: CoreEstimate) -> Link:
    span = estimate.rule.link.high - estimate.rule.link.low
    return Link("identity", -span, span)


def _model_of_counts(
    sites: Sequence[_Site], link: Link, inference: Inference
) -> RandomEffects | None:
    """The summary of proportions whose logits cannot be trusted; None where they can."""
    estimates = [site.proportion for site in sites if site.proportion]
    is_perfect = [site.is_perfect for site in sites]
    if inference == "classical" or len(estimates) < len(sites) or all(is_perfect):
        return None
    errors = np.array([site.se for site in sites])
    if inference == "auto" and not any(is_perfect) and logits_suffice(errors):
        return None
    proportions = np.array([estimate.value for estimate in estimates]) / link.high
    errors = np.where(is_perfect, 0, [estimate.se for estimate in estimates]) / link.high
    sizes = np.array([1 / sum(1 / n for n in estimate.effective_sizes) for estimate in estimates])
    return RandomEffects.of_counts(proportions, effective_trials(proportions, errors, sizes))
