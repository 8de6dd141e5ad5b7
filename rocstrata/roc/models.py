"""The ROC models by name."""

from collections.abc import Callable
from dataclasses import dataclass

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Model
from rocstrata.errors import check_choice
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.binormal import binormal_area, estimate_binormal
from rocstrata.roc.categories import Ranking
from rocstrata.roc.empirical import empirical_area, estimate_empirical
from rocstrata.roc.proper import estimate_proper, proper_area


@dataclass(frozen=True)
class RocModel:
    estimate: Callable[[Ranking, Ints | None], AreaEstimate]
    area: Callable[[Floats], float]  # from a table of runs; all that resampling needs


_MODELS = {
    "binormal": RocModel(estimate_binormal, binormal_area),
    "proper": RocModel(estimate_proper, proper_area),
    "empirical": RocModel(estimate_empirical, empirical_area),
}


def roc_model(name: Model) -> RocModel:
    check_choice("model", name, _MODELS)
    return _MODELS[name]
