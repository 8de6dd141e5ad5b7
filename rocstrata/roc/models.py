"""The ROC models by name."""

from collections.abc import Callable
from dataclasses import dataclass

from rocstrata.arrays import Floats
from rocstrata.choices import Model
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.sample import Sample
from rocstrata.roc.area import AreaEstimate, Verdict
from rocstrata.roc.binormal import binormal_curve, estimate_binormal
from rocstrata.roc.contaminated import contaminated_curve, estimate_contaminated
from rocstrata.roc.empirical import empirical_curve, estimate_empirical
from rocstrata.roc.parametric import Curve
from rocstrata.roc.proper import estimate_proper, proper_curve


@dataclass(frozen=True)
class RocModel:
    estimate: Callable[[Sample], AreaEstimate]
    fit: Callable[[Floats], Curve | Verdict]  # to a table of runs


_MODELS = {
    "binormal": RocModel(estimate_binormal, binormal_curve),
    "proper": RocModel(estimate_proper, proper_curve),
    "contaminated": RocModel(estimate_contaminated, contaminated_curve),
    "empirical": RocModel(estimate_empirical, empirical_curve),
}


def model_for(asked: Model | None, *, soft: bool, weighted: bool) -> Model:
    """A likelihood takes masses as numbers of cases, so it is no default for others."""
    check_choice("model", asked or "empirical", _MODELS)
    if soft and asked not in (None, "empirical"):
        raise InputError(
            f"A soft truth has no {asked} fit. Leave out --model, for the empirical curve."
        )
    return asked or ("empirical" if soft or weighted else "binormal")


def roc_model(name: Model) -> RocModel:
    check_choice("model", name, _MODELS)
    return _MODELS[name]
