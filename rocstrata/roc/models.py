"""The ROC models by name, with what the rest of the package knows of each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from rocstrata.arrays import Floats
from rocstrata.choices import Model
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.sample import Sample
from rocstrata.roc.area import RocArea, Verdict, area_fields
from rocstrata.roc.binormal import binormal_curve, estimate_binormal
from rocstrata.roc.contaminated import contaminated_curve, estimate_contaminated
from rocstrata.roc.empirical import empirical_curve, estimate_empirical
from rocstrata.roc.parametric import Curve, FittedArea
from rocstrata.roc.proper import estimate_proper, proper_curve
from rocstrata.symbols import A_Z, D_A


@dataclass(frozen=True, eq=False)
class RocModel:
    name: Model
    estimate: Callable[[Sample], RocArea]
    fit: Callable[[Floats], Curve | Verdict]  # to a table of runs
    curve: str  # as it stands before "ROC curve"
    method: str
    citations: tuple[str, ...] = ()
    area: str = "AUC"
    parameters: Mapping[str, str] = field(default_factory=dict)  # each one's symbol
    parameters_are: str = ""
    has_joint_fit: bool = False  # of two curves, with ROCKIT's tests of their parameters

    @property
    def is_fitted(self) -> bool:
        return bool(self.parameters)

    @property
    def without_curve(self) -> "RocModel":
        """For a stratum whose fit failed a check: a row of the same table, but empirical."""
        return replace(self, estimate=partial(_set_aside, self.estimate), fit=empirical_curve)


def _set_aside(estimate: Callable[[Sample], RocArea], sample: Sample) -> RocArea:
    fit = estimate(sample)
    if not (isinstance(fit, FittedArea) and fit.fitted):
        return fit
    fields = area_fields(sample, empirical_curve, empirical_curve(fit.tally.table))
    fields["reason"] = "the fit was set aside, so the area is empirical"
    return type(fit)(**fields)


BINORMAL = RocModel(
    "binormal",
    estimate_binormal,
    binormal_curve,
    "fitted binormal",
    "Binormal ROC curves were fitted by maximum likelihood to all truth-state runs and summarized "
    f"by their area, {A_Z}",
    ("Metz, Herman and Shen 1998",),
    area=A_Z,
    parameters={"a": "a", "b": "b"},
    parameters_are="its intercept and slope on normal-deviate axes",
    has_joint_fit=True,
)
_PROPER = RocModel(
    "proper",
    estimate_proper,
    proper_curve,
    "fitted proper binormal",
    "Proper binormal ROC curves were fitted by maximum likelihood and summarized by their area, "
    "AUC",
    ("Metz and Pan 1999",),
    parameters={"d_a": D_A, "c": "c"},
    parameters_are="its separation and asymmetry",
)
_CONTAMINATED = RocModel(
    "contaminated",
    estimate_contaminated,
    contaminated_curve,
    "fitted contaminated binormal",
    "Contaminated binormal ROC curves were fitted by maximum likelihood and summarized by their "
    "area, AUC",
    ("Dorfman and Berbaum 2000",),
    parameters={"mu": "μ", "alpha": "α"},
    parameters_are="the shift and the share of the positives that can be told apart",
)
EMPIRICAL = RocModel(
    "empirical", estimate_empirical, empirical_curve, "empirical", "ROC curves were empirical"
)
_MODELS = {model.name: model for model in (BINORMAL, _PROPER, _CONTAMINATED, EMPIRICAL)}


def model_for(asked: Model | None, *, soft: bool, weighted: bool, pooled: bool = False) -> RocModel:
    """The model that was asked for, or else the default.

    A likelihood takes masses as numbers of cases, so it is no default for others. Nor is it where
    findings, classes, runs or a cluster's cases are `pooled`: those fields report empirical areas.
    """
    if asked is None:
        return EMPIRICAL if soft or weighted or pooled else BINORMAL
    if roc_model(asked).is_fitted and soft:
        raise InputError(
            f"A soft truth has no {asked} fit. Leave out --model, for the empirical curve."
        )
    return roc_model(asked)


def roc_model(name: Model) -> RocModel:
    check_choice("model", name, _MODELS)
    return _MODELS[name]
