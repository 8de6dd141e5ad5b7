"""Summaries of the ROC curve, by any model."""

from rocstrata.inference.estimate import Estimate
from rocstrata.inference.measure import Measure
from rocstrata.inference.sample import Sample
from rocstrata.roc.indices import PartialArea, SensitivityAt, SpecificityAt, curve_index, mcclish
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import roc_model


def _area(sample: Sample, measure: Measure) -> Estimate:
    return roc_model(measure.model).estimate(sample)


def _weighted_area(sample: Sample, measure: Measure) -> Estimate:
    """Rows are negative cases and lesions, the latter weighted and clustered by their case."""
    return roc_model("empirical").estimate(sample)


def _partial_area(sample: Sample, measure: Measure) -> Estimate:
    return curve_index(sample, measure.model, PartialArea(measure.at))


def _sensitivity(sample: Sample, measure: Measure) -> Estimate:
    return curve_index(sample, measure.model, SensitivityAt(measure.at))


def _specificity(sample: Sample, measure: Measure) -> Estimate:
    return curve_index(sample, measure.model, SpecificityAt(measure.at))


_CURVE = ("ranks", "model")
_POINT = (
    "A point of the curve had a variance that includes that of its cut-off; on an empirical curve, "
    "that takes the curve's slope near the point, by rocstrata's own estimate."
)
AUC = Measure("auc", "AUC", _area, needs=_CURVE, own_test=joint_test)
WAFROC = Measure(
    "wafroc",
    "wAFROC",
    _weighted_area,
    "wAFROC = weighted share of lesions that are rated above a negative case's highest mark",
    "Free-response marks were summarized by the weighted AFROC area (Chakraborty and Berbaum "
    "2004; Chakraborty and Zhai 2016).",
    needs=("ranks", "layout"),
)
PARTIAL_AUC = Measure(
    "partial_auc@",
    "partial area to FPF {at}",
    _partial_area,
    "FPF = false-positive fraction; Standardized = McClish's form, in which chance is 0.5",
    "Partial areas were also standardized (McClish 1989).",
    needs=_CURVE,
    beside=("mcclish", "Standardized", mcclish),
)
SENSITIVITY_AT = Measure(
    "sensitivity@", "sensitivity at specificity {at}", _sensitivity, method=_POINT, needs=_CURVE
)
SPECIFICITY_AT = Measure(
    "specificity@", "specificity at sensitivity {at}", _specificity, method=_POINT, needs=_CURVE
)
