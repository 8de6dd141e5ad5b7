"""Summaries of the ROC curve, by any model."""

from rocstrata.inference.estimate import Estimate
from rocstrata.inference.measure import Measure
from rocstrata.inference.sample import Sample
from rocstrata.roc.indices import PartialArea, curve_index
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import roc_model


def _area(sample: Sample, measure: Measure) -> Estimate:
    return roc_model(measure.model).estimate(sample)


def _partial_area(sample: Sample, measure: Measure) -> Estimate:
    return curve_index(sample, measure.model, PartialArea(measure.at))


AUC = Measure("auc", "AUC", _area, needs=("model",), own_test=joint_test)
PARTIAL_AUC = Measure(
    "partial_auc",
    "partial area to FPF {at}",
    _partial_area,
    "FPF = false-positive fraction",
    "Partial areas were also standardized (McClish 1989).",
    needs=("at", "model"),
)
