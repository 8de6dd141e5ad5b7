"""Summaries of the ROC curve, by any model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.sample import Sample
from rocstrata.measures.measure import Beside, Measure
from rocstrata.roc.indices import (
    FpfAt,
    Index,
    PartialArea,
    PartialAreaOverTpf,
    SensitivityAt,
    SpecificityAt,
    curve_index,
    mcclish,
    mcclish_over_tpf,
)
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import EMPIRICAL


def _area(sample: Sample, measure: Measure) -> CoreEstimate:
    return measure.model.estimate(sample)


def _weighted_area(sample: Sample, measure: Measure) -> CoreEstimate:
    """Rows are negative cases and lesions, the latter weighted and clustered by their case."""
    return EMPIRICAL.estimate(sample)


def _partial_area(
    index: Callable[[float, float], Index], sample: Sample, measure: Measure
) -> CoreEstimate:
    return curve_index(sample, measure.model, index(measure.at, measure.start))


def _point(index: Callable[[float], Index], sample: Sample, measure: Measure) -> CoreEstimate:
    return curve_index(sample, measure.model, index(measure.at))


_on_curve = partial(Measure, needs=("ranks", "model"), prevalence_is="ignored")
_POINT = (
    "points on the ROC curve, whose variance included that of the cut-off (for an empirical "
    "curve, through an estimate of its slope that is described in the rocstrata manual)"
)
_MCCLISH = "McClish's form, in which chance is 0.5 and a perfect curve is 1"
AUC = _on_curve("auc", "AUC", _area, dedicated_test=joint_test, is_area=True)
WAFROC = _on_curve(
    "wafroc",
    "wAFROC",
    _weighted_area,
    "area under the weighted alternative free-response ROC curve",
    "the weighted alternative free-response ROC area (wAFROC)",
    ("Chakraborty and Berbaum 2004", "Chakraborty and Zhai 2016"),
    needs=("ranks", "marks"),
)
PARTIAL_AUC = _on_curve(
    "partial_auc@",
    "partial area to FPF {at}",
    partial(_partial_area, PartialArea),
    "partial area under the ROC curve; FPF is the false-positive fraction",
    "the partial area under the ROC curve",
    ("McClish 1989",),
    beside=Beside("mcclish", "Standardized", mcclish, _MCCLISH),
    number_is="a range from 0",
    label_from_start="partial area from FPF {start} to {at}",
)
PARTIAL_AUC_SENSITIVITY = _on_curve(
    "partial_auc_sensitivity@",
    "partial area from sensitivity {start} to {at}",
    partial(_partial_area, PartialAreaOverTpf),
    "area under specificity in that range",
    "the partial area under the ROC curve",
    ("McClish 1989",),
    beside=Beside("mcclish", "Standardized", mcclish_over_tpf, _MCCLISH),
    number_is="a range to 1",
)
_at_point = partial(_on_curve, method=_POINT, is_share=True)
SENSITIVITY_AT = _at_point(
    "sensitivity@", "sensitivity at specificity {at}", partial(_point, SensitivityAt)
)
SPECIFICITY_AT = _at_point(
    "specificity@", "specificity at sensitivity {at}", partial(_point, SpecificityAt)
)
FPF_AT = _at_point(
    "fpr@",
    "FPF at sensitivity {at}",
    partial(_point, FpfAt),
    "false-positive fraction, for which lower is better",
    higher_is_better=False,
)

# The names of machine learning.
_of_empirical_curve = partial(replace, model=EMPIRICAL, is_empirical=True)
AUROC = _of_empirical_curve(AUC, name="auroc", label="AUROC", is_share=True)
FPR95 = _of_empirical_curve(
    FPF_AT,
    name="fpr95",
    label="FPR95",
    meaning="false-positive rate at a sensitivity of 95%, for which lower is better",
    at=0.95,
)
