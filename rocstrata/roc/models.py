"""The ROC models by name, with what the rest of the package knows of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rocstrata.choices import Model
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.sample import Sample
from rocstrata.roc.area import FittedArea, RocArea, estimate_area
from rocstrata.roc.binormal import binormal_curve
from rocstrata.roc.contaminated import contaminated_curve
from rocstrata.roc.parametric import Fit, empirical_curve
from rocstrata.roc.proper import proper_curve
from rocstrata.symbols import A_Z, D_A


@dataclass(frozen=True, eq=False)
class RocModel:
    name: Model
    fit: Fit
    curve: str  # as it stands before "ROC curve"
    method: str
    citations: tuple[str, ...] = ()
    area: str = "AUC"
    parameters: Mapping[str, str] = field(default_factory=dict)  # each one's symbol
    parameters_are: str = ""
    has_joint_fit: bool = False  # of two curves, with ROCKIT's tests of their parameters
    is_set_aside: bool = False  # see `without_curve`

    @property
    def is_fitted(self) -> bool:
        return bool(self.parameters)

    @property
    def without_curve(self) -> "RocModel":
        """For a stratum whose fit failed a check: a row of the same table, but empirical."""
        return replace(self, is_set_aside=True)

    def estimate(self, sample: Sample) -> RocArea:
        area = estimate_area(sample, self.name, self.fit)
        if self.is_set_aside and isinstance(area, FittedArea):
            area = estimate_area(sample, self.name, empirical_curve)
            return replace(area, reason="the fit was set aside, so the area is empirical")
        return area


BINORMAL = RocModel(
    "binormal",
    binormal_curve,
    "fitted binormal",
    "ROC curves were fitted with the binormal model by maximum likelihood",
    ("Metz, Herman and Shen 1998",),
    area=A_Z,
    parameters={"a": "a", "b": "b"},
    parameters_are="its intercept and slope on normal-deviate axes",
    has_joint_fit=True,
)
PROPER = RocModel(
    "proper",
    proper_curve,
    "fitted proper binormal",
    "ROC curves were fitted with the proper binormal model by maximum likelihood",
    ("Metz and Pan 1999",),
    parameters={"d_a": D_A, "c": "c"},
    parameters_are="its separation and asymmetry",
)
_CONTAMINATED = RocModel(
    "contaminated",
    contaminated_curve,
    "fitted contaminated binormal",
    "ROC curves were fitted with the contaminated binormal model by maximum likelihood",
    ("Dorfman and Berbaum 2000",),
    parameters={"mu": "μ", "alpha": "α"},
    parameters_are="the shift and the proportion of the positives that can be told apart",
)
EMPIRICAL = RocModel(
    "empirical", empirical_curve, "empirical", "ROC curves were estimated empirically"
)
_MODELS = {model.name: model for model in (BINORMAL, PROPER, _CONTAMINATED, EMPIRICAL)}


def model_for(asked: Model | None, *, soft: bool, weighted: bool, pooled: bool = False) -> RocModel:
    """The model that was asked for, or else the default.

    A likelihood takes masses as numbers of cases, so it is no default for others. Nor is it where
    findings, classes, runs or a cluster's cases are `pooled`: those fields report empirical areas.
    """
    if asked is None:
        return EMPIRICAL if soft or weighted or pooled else BINORMAL
    model = roc_model(asked)
    if model.is_fitted and soft:
        raise InputError(
            f"A soft truth has no {asked} fit. Leave out --model, for the empirical curve."
        )
    return model


def roc_model(name: Model) -> RocModel:
    check_choice("model", name, _MODELS)
    return _MODELS[name]
