"""A public result shows the members that its docstring lists, and no others."""

import inspect
import pickle
import re

import numpy as np
import pytest

import rocstrata
from rocstrata.report.document import Chapter

RNG = np.random.default_rng(0)
TRUTH = np.repeat([0, 1], 40)
X, Y = RNG.normal(TRUTH, size=(2, 80))

# Each way to get a result, with the public class that the manual promises.
RESULTS = {
    "a proportion": (lambda: rocstrata.estimate(TRUTH, X, "ppv", threshold=0), "Estimate"),
    "a mean over runs": (lambda: rocstrata.estimate(TRUTH, [X, Y]), "Estimate"),
    "a mean of values": (lambda: rocstrata.estimate(None, X, "mean"), "Estimate"),
    "the default area": (lambda: rocstrata.estimate(TRUTH, X), "BinormalFit"),
    "a contaminated": (lambda: rocstrata.estimate(TRUTH, X, model="contaminated"), "AreaEstimate"),
    "empirical_auc": (lambda: rocstrata.empirical_auc(TRUTH, X), "EmpiricalAuc"),
    "fit_binormal": (lambda: rocstrata.fit_binormal(TRUTH, X), "BinormalFit"),
    "fit_proper": (lambda: rocstrata.fit_proper(TRUTH, X), "ProperFit"),
    "fit_bivariate": (lambda: rocstrata.fit_bivariate(TRUTH, X, Y), "BivariateFit"),
    "compare_scores": (lambda: rocstrata.compare_scores(TRUTH, X, Y), "Comparison"),
    "compare_auc": (lambda: rocstrata.compare_auc(TRUTH, X, Y), "AucComparison"),
    "unpaired counts": (lambda: rocstrata.compare_proportions(5, 9, 3, 8), "ProportionComparison"),
    "paired": (lambda: rocstrata.compare_paired_proportions(5, 9, 3, 8), "ProportionComparison"),
    "plan_auc": (lambda: rocstrata.plan_auc(0.6), "Plan"),
}


def documented(kind):
    """The names under "Attributes" in the docstrings of a class and of its bases."""
    names = set()
    for base in kind.__mro__:
        docstring = inspect.cleandoc(base.__doc__ or "")
        section = docstring.partition("Attributes\n----------\n")[2].partition("\n\n")[0]
        for entry in re.findall(r"(?m)^\w+(?:, \w+)*", section):
            names.update(entry.split(", "))
    return names


@pytest.mark.parametrize(("make", "name"), RESULTS.values(), ids=RESULTS)
def test_a_result_has_exactly_its_documented_members(make, name):
    result = make()
    assert isinstance(result, getattr(rocstrata, name))
    assert {member for member in dir(result) if member[0] != "_"} == documented(type(result))


@pytest.mark.parametrize("make", [make for make, _ in RESULTS.values()], ids=RESULTS)
def test_a_result_is_frozen_and_can_be_pickled(make):
    result = make()
    copy = pickle.loads(pickle.dumps(result))
    assert (type(copy), repr(copy)) == (type(result), repr(result))
    if hasattr(result, "confidence_interval"):
        assert copy.confidence_interval() == result.confidence_interval()
    with pytest.raises(AttributeError, match="cannot assign"):
        setattr(result, min(documented(type(result))), 0)


def test_a_report_and_a_document_have_just_their_documented_members():
    report = rocstrata.proportion_summary(18, 20)
    document = rocstrata.Document("A study", [Chapter("primary", report)])
    for result, methods in ((report, {"render", "save", "plot"}), (document, {"render", "save"})):
        members = {member for member in dir(result) if member[0] != "_"}
        assert members == documented(type(result)) | methods


def test_areas_are_estimates():
    for name in ("EmpiricalAuc", "BinormalFit", "ProperFit"):
        assert issubclass(getattr(rocstrata, name), rocstrata.AreaEstimate)
    assert issubclass(rocstrata.AreaEstimate, rocstrata.Estimate)
    assert issubclass(rocstrata.AucComparison, rocstrata.Comparison)
