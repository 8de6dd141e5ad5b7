"""The words for each record of a method: its name in a footnote, and its sentence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rocstrata.choices import Inference
from rocstrata.errors import listing, series
from rocstrata.inference.method import ENOUGH_ERRORS, Departure, Method


class Named(NamedTuple):
    name: str
    cited: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.cited})" if self.cited else self.name


TESTS = {
    "independent": Named("a z test on separate estimates"),
    "bivariate": Named("a z test on the joint bivariate-binormal fit", "Metz, Herman and Roe 1998"),
    "delong": Named("DeLong's test", "DeLong et al. 1988"),
    "influence": Named("a z test on separate estimates, correlated by their influence values"),
    "cluster": Named("a z test with influence values summed per cluster", "Obuchowski 1997"),
    "score": Named("a z test on separate estimates"),
    "runs": Named("a t test that counts both cases and runs", "adapted from Hillis 2014"),
    "least_squares": Named(
        "a z test on estimates that pool shared and unshared cases by least squares"
    ),
    "newcombe": Named("Newcombe's score interval and test", "Newcombe 1998b"),
    "tango": Named(
        "Tango's interval and its score test, which is McNemar's", "Tango 1998; McNemar 1947"
    ),
    "newcombe_correlated": Named(
        "a score interval and test on effective sizes and the estimates' correlation",
        "adapted from Newcombe 1998c, Zou and Donner 2008, and Korn and Graubard 1998",
    ),
    "obuchowski_rockette": Named("the Obuchowski-Rockette method"),
    "bootstrap": Named("a z test on the standard error from the same bootstrap resamples"),
    "homogeneity": Named("a Wald χ² test"),
    "trend": Named("a z test of the weighted least-squares slope on the bins' order"),
    "interaction": Named("a Wald χ² test"),
}
_INTERVALS = {
    "wald": Named("Wald intervals"),
    "wilson": Named("Wilson's", "Wilson 1927"),
    "korn_graubard": Named(
        "Wilson's on the effective number of cases", "Wilson 1927; Korn and Graubard 1998"
    ),
    "hillis": Named("Hillis' t intervals", "Hillis 2007"),
}
# What our own methods have in common is said once for a measure, and the rest where it was used.
_COMMON = {
    Departure.SCORE: "took the variance at the hypothesized value (shrunk toward a cautious model)",
    Departure.SMALL_CLASSES: "used a t distribution for small classes",
    Departure.EFFECTIVE_SIZES: "counted clustered or weighted cases by their effective number",
}
_DEPARTURES = {
    Departure.FEW_CLUSTERS: "with a t distribution on the number of clusters less one, or on fewer "
    "where they are unequal",
    Departure.RUNS: "with a t distribution on Welch's degrees of freedom for the runs",
    Departure.BIAS: "centered on the jackknife-corrected mean, and widened to hold the estimate",
    Departure.HALF_CASE: "with half a case added to each cell where one was empty",
    Departure.AGREEMENT: "with a score bound where two conditions agreed on every case",
    Departure.SAME_CASES: "with rocstrata's own correction for a reliability from the same cases",
    Departure.FLOOR: "with a floor on each variance",
}
OWN_TEST = "rocstrata's own small-sample test"
CLASSICAL_P = "Classical p"
_RULE = (
    f"Published methods were used where every estimate involved rested on at least {ENOUGH_ERRORS} "
    "errors (for an area or another share, the smaller class's effective size times the distance "
    "from 0 or 1), and rocstrata's own small-sample methods otherwise."
)


def name_of_test(method: Method) -> str:
    return OWN_TEST if method.basis == "small-sample" else TESTS[method.key].name


def classical_meaning(methods: Iterable[Method]) -> str:
    """The footnote of the column that stands beside our own p-values."""
    names = dict.fromkeys(TESTS[method.key].name for method in methods)
    return f"{CLASSICAL_P} = by {' or '.join(names)}, which rejects too often where errors are few."


def own_intervals(methods: dict[str, Method | None]) -> str:
    """The footnote that names the rows whose intervals are ours."""
    ours = [name for name, method in methods.items() if method and method.basis == "small-sample"]
    if not ours:
        return ""
    which = "" if len(ours) == len(methods) else f" for {listing(ours, most=6, quote=False)}"
    return f"Intervals are rocstrata's own small-sample ones{which}."


def _details(method: Method) -> list[str]:
    """Of a published method all, and of ours those that are not common to them."""
    details = [text for item, text in _DEPARTURES.items() if item in method.departures]
    if method.basis == "classical" and method.link != "identity":
        return [f"on the {method.link} scale", *details]
    return details


def _interval_text(method: Method) -> str:
    if method.basis == "small-sample":
        return ", ".join(["rocstrata's own small-sample intervals", *_details(method)])
    return ", ".join([str(_INTERVALS[method.key]), *_details(method)])


def _test_text(method: Method) -> str:
    lead = "rocstrata's own small-sample form of " if method.basis == "small-sample" else ""
    return ", ".join([f"{lead}{TESTS[method.key]}", *_details(method)])


def _common_text(methods: Iterable[Method]) -> str:
    """How our own methods among these depart from the published ones."""
    ours = [method for method in methods if method.basis == "small-sample"]
    links = sorted({method.link for method in ours} - {"identity"})
    departures = {item for method in ours for item in method.departures}
    steps = [f"worked on the {link} scale" for link in links]
    steps += [text for item, text in _COMMON.items() if item in departures]
    return series(steps) if steps else ""


@dataclass
class Records:
    """The methods that were used, by what they were used for, and then by measure."""

    inference: Inference
    level: str
    intervals: dict[str, list[Method]] = field(default_factory=dict)
    tests: dict[tuple[str, str], list[Method]] = field(default_factory=dict)

    def add_intervals(self, quantity: str, methods: Iterable[Method | None]) -> None:
        self.intervals.setdefault(quantity, []).extend(set(filter(None, methods)))

    def add_tests(self, subject: str, quantity: str, methods: Iterable[Method | None]) -> None:
        """`subject` has a place for the quantity, as in 'Differences in {}'."""
        self.tests.setdefault((subject, quantity), []).extend(set(filter(None, methods)))

    def sentences(self) -> list[str]:
        """Each measure's methods once; measures with the same methods share a sentence."""
        quantities: dict[tuple[str, str], list[str]] = {}
        for quantity, methods in self.intervals.items():
            if methods:
                text = _either(map(_interval_text, _merged(methods)))
                subject = f"The {self.level} confidence intervals of {{}} were"
                quantities.setdefault((subject, text), []).append(quantity)
        for (subject, quantity), methods in self.tests.items():
            if methods:
                text = _either(f"by {_test_text(method)}" for method in _merged(methods))
                quantities.setdefault((f"{subject} assessed", text), []).append(quantity)
        used = {quantity: list(methods) for quantity, methods in self.intervals.items()}
        for (_, quantity), methods in self.tests.items():
            used.setdefault(quantity, []).extend(methods)
        for quantity, methods in used.items():
            if text := _common_text(methods):
                subject = "For {}, the small-sample methods, as far as the data called for it,"
                quantities.setdefault((subject, text), []).append(quantity)
        any_ours = any(m.basis == "small-sample" for methods in used.values() for m in methods)
        by_rule = self.inference == "auto" and any_ours
        return [_RULE] * by_rule + [
            f"{subject.replace('{}', series(names))} {text}."
            for (subject, text), names in quantities.items()
        ]


def _either(texts: Iterable[str]) -> str:
    return "; or, where that did not apply, ".join(texts)


def _merged(methods: Iterable[Method]) -> list[Method]:
    """One for each kind, with every departure that any of them made; the published ones first."""
    kinds: dict[Method, Method] = {}
    for method in methods:
        link = method.link if method.basis == "classical" else ""
        kind = Method(method.key, method.basis, link)
        kinds[kind] = kinds.get(kind, kind).departing(*method.departures)
    return sorted(kinds.values(), key=lambda method: (method.basis, method.key, method.link))
