"""Compare ROC curves across strata, models and readers.

The names below are the public interface. Each is imported on first use, so that the command starts
quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rocstrata.version import __version__ as __version__

if TYPE_CHECKING:
    from rocstrata.api.counts import proportion_summary as proportion_summary
    from rocstrata.api.counts import sample_size as sample_size
    from rocstrata.api.features import add_reliability as add_reliability
    from rocstrata.api.features import monitor as monitor
    from rocstrata.api.features import study as study
    from rocstrata.api.results import compare as compare
    from rocstrata.api.results import fit_curves as fit_curves
    from rocstrata.api.results import reader_study as reader_study
    from rocstrata.api.results import soft_summary as soft_summary
    from rocstrata.errors import InputError as InputError
    from rocstrata.examples import load_example as load_example
    from rocstrata.inference.comparison import Comparison as Comparison
    from rocstrata.inference.estimate import Estimate as Estimate
    from rocstrata.inference.estimate import Status as Status
    from rocstrata.io.formats.files import read_table as read_table
    from rocstrata.measures.scores import AucComparison as AucComparison
    from rocstrata.measures.scores import compare_auc as compare_auc
    from rocstrata.measures.scores import compare_scores as compare_scores
    from rocstrata.measures.scores import estimate as estimate
    from rocstrata.power import Plan as Plan
    from rocstrata.proportions.differences import ProportionComparison as ProportionComparison
    from rocstrata.proportions.differences import (
        compare_paired_proportions as compare_paired_proportions,
    )
    from rocstrata.proportions.differences import compare_proportions as compare_proportions
    from rocstrata.proportions.intervals import binomial_interval as binomial_interval
    from rocstrata.proportions.planning import plan_proportions as plan_proportions
    from rocstrata.proportions.planning import plan_width as plan_width
    from rocstrata.reliability.estimator import ReliabilityEstimator as ReliabilityEstimator
    from rocstrata.reliability.local import LocalReliability as LocalReliability
    from rocstrata.reliability.local import local_reliability as local_reliability
    from rocstrata.report.report import Report as Report
    from rocstrata.roc.area import AreaEstimate as AreaEstimate
    from rocstrata.roc.binormal import BinormalFit as BinormalFit
    from rocstrata.roc.binormal import fit_binormal as fit_binormal
    from rocstrata.roc.bivariate import BivariateFit as BivariateFit
    from rocstrata.roc.bivariate import fit_bivariate as fit_bivariate
    from rocstrata.roc.empirical import EmpiricalAuc as EmpiricalAuc
    from rocstrata.roc.empirical import empirical_auc as empirical_auc
    from rocstrata.roc.planning import plan_auc as plan_auc
    from rocstrata.roc.planning import plan_auc_difference as plan_auc_difference
    from rocstrata.roc.proper import ProperFit as ProperFit
    from rocstrata.roc.proper import fit_proper as fit_proper
    from rocstrata.soft.confusion import soft_confusion as soft_confusion
    from rocstrata.soft.measures import SoftPerformance as SoftPerformance
    from rocstrata.soft.measures import soft_performance as soft_performance

_HOMES = {
    "compare": "api.results",
    "fit_curves": "api.results",
    "monitor": "api.features",
    "add_reliability": "api.features",
    "proportion_summary": "api.counts",
    "reader_study": "api.results",
    "sample_size": "api.counts",
    "soft_summary": "api.results",
    "study": "api.features",
    "estimate": "measures.scores",
    "compare_scores": "measures.scores",
    "Estimate": "inference.estimate",
    "Comparison": "inference.comparison",
    "InputError": "errors",
    "load_example": "examples",
    "read_table": "io.formats.files",
    "Plan": "power",
    "ProportionComparison": "proportions.differences",
    "compare_paired_proportions": "proportions.differences",
    "compare_proportions": "proportions.differences",
    "binomial_interval": "proportions.intervals",
    "plan_proportions": "proportions.planning",
    "plan_width": "proportions.planning",
    "ReliabilityEstimator": "reliability.estimator",
    "LocalReliability": "reliability.local",
    "local_reliability": "reliability.local",
    "Report": "report.report",
    "AreaEstimate": "roc.area",
    "Status": "inference.estimate",
    "BinormalFit": "roc.binormal",
    "fit_binormal": "roc.binormal",
    "BivariateFit": "roc.bivariate",
    "fit_bivariate": "roc.bivariate",
    "AucComparison": "measures.scores",
    "compare_auc": "measures.scores",
    "EmpiricalAuc": "roc.empirical",
    "empirical_auc": "roc.empirical",
    "plan_auc": "roc.planning",
    "plan_auc_difference": "roc.planning",
    "ProperFit": "roc.proper",
    "fit_proper": "roc.proper",
    "soft_confusion": "soft.confusion",
    "SoftPerformance": "soft.measures",
    "soft_performance": "soft.measures",
}

if not TYPE_CHECKING:
    # The estimator needs scikit-learn, which a star import must not require.
    __all__ = sorted(set(_HOMES) - {"ReliabilityEstimator"})

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'rocstrata' has no attribute '{name}'")
        globals()[name] = getattr(import_module(f"rocstrata.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
