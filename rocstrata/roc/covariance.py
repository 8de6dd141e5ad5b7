"""The covariance of many areas that come from the same cases."""

import math

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Model
from rocstrata.limits import check_limit
from rocstrata.roc.area import AreaEstimate, correlations
from rocstrata.roc.categories import merge_runs
from rocstrata.roc.models import roc_model


def influence_covariance(estimates: list[AreaEstimate]) -> Floats:
    """The model's standard errors, or else the sandwich's, with the influence correlations."""
    errors = [
        e.se if e.se > 0 else math.sqrt(e._loadings.values @ e._loadings.values) for e in estimates
    ]
    return correlations(estimates) * np.outer(errors, errors)


def jackknife_covariance(estimates: list[AreaEstimate], model: Model) -> Floats:
    """Delete each case, or cluster, of the whole study in turn, without regard to its class."""
    cluster = estimates[0]._cluster
    if cluster is not None:
        refits = len(estimates) * (int(cluster.max()) + 1)
    else:
        refits = sum(int((e._ranking.runs > 0).sum()) for e in estimates) * (model != "empirical")
    check_limit("jackknife refits", refits, "Use --covariance influence.")
    delete = _without_each_case if cluster is None else _without_each_cluster
    areas = np.array([delete(estimate, model) for estimate in estimates])
    areas -= areas.mean(axis=1, keepdims=True)
    covariance: Floats = areas @ areas.T * (1 - 1 / areas.shape[1])
    return covariance


def _without_each_case(estimate: AreaEstimate, model: Model) -> Floats:
    """Cases of one class in one run are interchangeable, so they need one refit."""
    counts = estimate._ranking.runs
    if model == "empirical":
        sizes = counts.sum(axis=1, keepdims=True)
        by_run = estimate.auc - estimate._centered_influence * sizes / (sizes - 1)
    else:
        by_run, area = np.zeros_like(counts), roc_model(model).area
        for cell in zip(*np.nonzero(counts), strict=True):
            fewer = counts.copy()
            fewer[cell] -= 1
            by_run[cell] = area(merge_runs(fewer))
    areas = np.full(estimate._ranking.size, estimate.auc)
    areas[estimate._ranking.order] = estimate._per_case(by_run)
    return areas


def _without_each_cluster(estimate: AreaEstimate, model: Model) -> Floats:
    ranking, cluster, area = estimate._ranking, estimate._cluster, roc_model(model).area
    assert cluster is not None
    own, counts = cluster[ranking.order], ranking.runs
    areas = np.full(int(cluster.max()) + 1, estimate.auc)
    for label in np.unique(own):
        deleted = np.bincount(ranking.cells[own == label], minlength=counts.size)
        areas[label] = area(merge_runs(counts - deleted.reshape(counts.shape)))
    return areas
