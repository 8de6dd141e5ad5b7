"""The test of two areas, for the folds of a study. See `analysis/arrays.py`."""

from types import SimpleNamespace
from typing import Any

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Inference, Model
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.sample import Cohort
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import roc_model


def compare_auc(
    truth: Bools, x: Floats, y: Floats, *, model: Model, inference: Inference, cluster: Ints | None
) -> Any:
    cohort, area = Cohort(len(truth), cluster), roc_model(model).estimate
    pair = Pair.of(area(cohort.sample(truth, x)), area(cohort.sample(truth, y)))
    result = compare(pair, Hypothesis(inference), joint_test)
    names = ("statistic", "pvalue", "reason", "inference", "record")
    fields = {name: getattr(result, name) for name in names}
    return SimpleNamespace(**fields, auc_x=result.value_x, auc_y=result.value_y)
