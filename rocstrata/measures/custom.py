"""A user's function of a truth and a score, as a measure whose variance is the jackknife's."""

import math
import numbers
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Floats, Ints, owners_of
from rocstrata.errors import InputError
from rocstrata.functions import Function, Named, name_of
from rocstrata.inference.classes import are_probabilities, predictions_of
from rocstrata.inference.estimate import Status
from rocstrata.inference.formula import SampleEstimate, missing_class
from rocstrata.inference.influence import UnitInfluence
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY
from rocstrata.limits import check_limit
from rocstrata.measures.measure import Measure

GROUPS = 200  # which leaves a standard error uncertain by 1 / √(2 · 200), or 5%
_SEED = 0
_TOO_MANY = "A function gets a row for each case, so choose a measure by its name."


def from_function(function: Function, *, of_classes: bool = False) -> Measure:
    """With `of_classes`, it gets each case's class and the probabilities of all the classes."""
    named = function if isinstance(function, Named) else Named(name_of(function), function)
    name, plain = str(named), named.function
    # scikit-learn's convention for the names of its metrics.
    is_loss = name_of(plain).endswith(("_loss", "_error", "_deviance"))
    higher_is_better = bool(getattr(plain, "higher_is_better", not is_loss))
    return Measure(
        name,
        name.replace("{", "{{").replace("}", "}}"),
        partial(_estimate, plain),
        f"a user-defined function, for which {'higher' if higher_is_better else 'lower'} is better",
        f"{name}, a user-defined function whose variance came from a jackknife of the cases or "
        f"clusters (in {GROUPS} random groups if there were more)",
        higher_is_better=higher_is_better,
        outcomes=("classes",) if of_classes else ("binary",),
        needs=("calls", "probabilities") if of_classes else (),
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Jackknifed(SampleEstimate):
    """Its independent units are the jackknife's groups, so covariances are the jackknife's too."""

    by_group: UnitInfluence

    @cached_property
    def unit_influence(self) -> UnitInfluence:
        return self.by_group

    @cached_property
    def has_informative_sizes(self) -> bool:
        """A group does not tell what each of its clusters added."""
        return False

    @cached_property
    def effective_sizes(self) -> ClassSizes:
        return self.independent_sizes


def _estimate(function: Function, sample: Sample, measure: Measure) -> Jackknifed:
    check_limit("rows", sample.cohort.total(np.arange(sample.cohort.size)), _TOO_MANY)
    call = _Call.of(function, sample, measure)
    if call.is_of_classes:
        sample = sample.as_one_class()
    tally = sample.tally(np.arange(len(sample.rows)))
    ranks, groups = _cases(sample)
    value = call(ranks)
    present = np.unique(groups)
    deviations = np.zeros(GROUPS)
    status, reason, se = Status.OK, "", math.nan
    if not math.isfinite(value):
        why = f"{measure.name} gave {value}"
        lacking = None if call.is_of_classes else missing_class(tally.table)
        status, reason = lacking or (Status.DEGENERATE, why)
    else:
        without = np.array([call(ranks[groups != group]) for group in present])
        if not np.isfinite(without).all():
            status, reason = Status.TOO_FEW, "without one case or group there is no value"
        elif np.ptp(without) <= 1e-14 * abs(value):
            status, reason = Status.DEGENERATE, "no case changes the value, so it shows no spread"
        else:
            # The jackknife's variance is (g − 1) / g times the sum of squares about the mean.
            deviations[present] = (without.mean() - without) * math.sqrt(1 - 1 / len(present))
            se = float(np.linalg.norm(deviations))
    return Jackknifed(
        status=status,
        value=value,
        reason=reason,
        rule=Rule(IDENTITY),
        sample=sample,
        tally=tally,
        statistic=call.of_table,
        slopes=_slopes(sample, ranks, groups, deviations),
        model_se=se,
        by_group=UnitInfluence(present, deviations[present], GROUPS),
    )


def _cases(sample: Sample) -> tuple[Ints, Ints]:
    """The rank and the group of each case. A row with a count is so many cases.

    The groups are dealt from the whole cohort and never from its scores, so that all of its
    samples lose the same cases together.
    """
    cohort = sample.cohort
    rows = cohort.row_of_each_case()
    units = owners_of(None if cohort.cluster is None else cohort.cluster[rows], len(rows))
    dealt = np.random.default_rng(_SEED).permutation(cohort.clusters or len(rows)) % GROUPS
    rank_of_row = np.full(cohort.size, -1)
    rank_of_row[sample.rows] = np.arange(len(sample.rows))
    ranks = rank_of_row[rows]
    return ranks[ranks >= 0], dealt[units][ranks >= 0]


def _slopes(sample: Sample, ranks: Ints, groups: Ints, deviations: Floats) -> Floats:
    """Share each group's deviation among its units, so that their squares sum to the variance."""
    cluster, size = sample.pick(sample.cohort.cluster), len(sample.rows)
    units = owners_of(None if cluster is None else cluster[ranks], len(ranks))
    share_of_unit = 1 / np.bincount(units)[units]
    units_in_group = np.bincount(groups, share_of_unit)[groups]
    of_case = deviations[groups] / np.sqrt(units_in_group) * share_of_unit
    # The cases of a row with a count may lie in many groups.
    mean_square = np.bincount(ranks, of_case**2, size) / np.bincount(ranks, minlength=size)
    influence = np.copysign(np.sqrt(mean_square), np.bincount(ranks, of_case, size))
    weight = sample.pick(sample.cohort.weight)
    return np.tile(influence if weight is None else influence / weight, (2, 1))


@dataclass(frozen=True, eq=False)
class _Call:
    """The function on some cases of a sample, which are given by their ranks."""

    function: Function
    name: str
    truth: Ints | Floats
    score: Floats
    weight: Floats | None

    @classmethod
    def of(cls, function: Function, sample: Sample, measure: Measure) -> "_Call":
        weight = sample.pick(sample.cohort.weight)
        if "classes" in measure.outcomes:
            predictions = predictions_of(sample)
            actual = sample.pick(predictions.actual)
            probabilities = sample.pick(predictions.probabilities)
            return cls(function, measure.name, actual, probabilities, weight)
        truth = sample.truth.astype(np.intp) if sample.is_crisp else sample.truth.astype(float)
        # Risks that were negated, for a low one to mean positive, are risks again as 1 − p.
        as_risks = measure.risks(sample.scores)
        score = sample.pick(as_risks) if are_probabilities(as_risks) else sample.score
        return cls(function, measure.name, truth, score, weight)

    @property
    def is_of_classes(self) -> bool:
        return self.score.ndim == 2

    def _lacks_a_class(self, truth: Ints | Floats) -> bool:
        if self.is_of_classes:
            return len(np.unique(truth)) < max(len(np.unique(self.truth)), 2)
        return not (np.any(truth > 0) and np.any(truth < 1))

    def __call__(self, ranks: Ints) -> float:
        truth = self.truth[ranks]
        # Most metrics raise an error for a missing class, and one such group must not stop a run.
        if self._lacks_a_class(truth):
            return math.nan
        weights = {} if self.weight is None else {"sample_weight": self.weight[ranks]}
        try:
            result = self.function(truth, self.score[ranks], **weights)
        except Exception as error:
            call = f"{self.name}(truth, score{', sample_weight=weight' if weights else ''})"
            raise InputError(
                f"The measure '{self.name}' failed: {call} raised {type(error).__name__}: {error}"
            ) from error
        number = result.item() if getattr(result, "shape", None) == () else result
        if not isinstance(number, numbers.Real):
            raise InputError(
                f"The measure '{self.name}' must return one number, but its result is of the "
                f"type {type(result).__name__}."
            )
        return float(number)

    def of_table(self, table: Floats) -> float:
        """For masses with a column per rank, as the bootstrap gives them."""
        counts = table.sum(axis=0) / (1 if self.weight is None else self.weight)
        return self(np.repeat(np.arange(len(counts)), np.rint(counts).astype(np.intp)))
