"""The words for each record of a method: its name in a footnote, and its sentence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rocstrata.choices import Inference
from rocstrata.inference.method import ENOUGH_ERRORS, Departure, Method
from rocstrata.phrases import listing, series

Cite = Callable[..., str]  # from sources to their short forms; see `Draft.cite`


class MethodName(NamedTuple):
    name: str
    sources: tuple[str, ...] = ()
    is_adapted: bool = False

    def cited(self, cite: Cite) -> str:
        if not self.sources:
            return self.name
        lead = "adapted from " if self.is_adapted else ""
        return f"{self.name} ({lead}{cite(*self.sources)})"


def _named(name: str, *sources: str, adapted: bool = False) -> MethodName:
    return MethodName(name, sources, adapted)


TESTS = {
    "independent": _named("a z test on separate estimates"),
    "bivariate": _named(
        "a z test on the joint bivariate-binormal fit", "Metz, Herman and Roe 1998"
    ),
    "delong": _named("DeLong's test", "DeLong et al. 1988"),
    "influence": _named("a z test on separate estimates, correlated by their influence values"),
    "separate_fits": _named(
        "a z test on the two fits and their correlation", "Hanley and McNeil 1983", adapted=True
    ),
    "cluster": _named("a z test with influence values summed per cluster", "Obuchowski 1997"),
    "score": _named("a z test on separate estimates"),
    "runs": _named("a t test that counts both cases and runs", "Hillis 2014", adapted=True),
    "refitted": _named(
        "a z test corrected for overlapping training sets", "Nadeau and Bengio 2003", adapted=True
    ),
    "corrected_t": _named("the corrected resampled t test", "Nadeau and Bengio 2003"),
    "least_squares": _named(
        "a z test on estimates that pool shared and unshared cases by least squares"
    ),
    "newcombe": _named("Newcombe's score interval and test", "Newcombe 1998b"),
    "tango": _named(
        "Tango's interval and its score test, which is McNemar's", "Tango 1998", "McNemar 1947"
    ),
    "newcombe_correlated": _named(
        "a score interval and test on effective sizes and the estimates' correlation",
        *("Newcombe 1998c", "Zou and Donner 2008", "Korn and Graubard 1998"),
        adapted=True,
    ),
    "student": _named("a t test (Student's for paired cases, and Welch's for others)"),
    "obuchowski_rockette": _named("the Obuchowski-Rockette method"),
    "u_statistic": _named("a t test on the unbiased variance from U-statistics"),
    "bootstrap": _named("a z test on the standard error from the same bootstrap resamples"),
    "homogeneity": _named("a Wald χ² test"),
    "trend": _named("a z test of the weighted least-squares slope on the bins' order"),
    "interaction": _named("a Wald χ² test"),
}
_INTERVALS = {
    "wald": _named("Wald intervals"),
    "student": _named("Student's t intervals"),
    "corrected_t": _named("corrected resampled t intervals", "Nadeau and Bengio 2003"),
    "wilson": _named("Wilson's", "Wilson 1927"),
    "korn_graubard": _named(
        "Wilson's on the effective number of cases",
        *("Wilson 1927", "Korn and Graubard 1998"),
        adapted=True,
    ),
    "hillis": _named("Hillis' t intervals", "Hillis 2007"),
}
# What our own methods have in common is said once for a measure, and the rest where it was used.
_COMMON = {
    Departure.SCORE: "took the variance at the hypothesized value (shrunk toward a cautious model)",
    Departure.SMALL_CLASSES: "used a t distribution for small classes",
    Departure.JACKKNIFE: "took the variance and the degrees of freedom of t from the jackknife",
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
    Departure.UNSEEN: "with the variance of one more of the rare, heavily weighted cases",
    Departure.FLOOR: "with a floor on each variance",
}
SMALL_SAMPLE_TEST = "rocstrata's own small-sample test"
CLASSICAL_P = "Classical p"
SAME_CASES = "p, same cases"
SAME_CASES_MEANING = "p, same cases = the p-value if r came from neighbors among these cases."
SAME_CASES_CORRECTED = "With rocstrata's own correction for a reliability from the same cases."
_RULE = (
    f"Published methods were used where every estimate involved rested on at least {ENOUGH_ERRORS} "
    "errors (for an area or another share, the smaller class's effective size times the distance "
    "from 0 or 1), and rocstrata's own small-sample methods otherwise"
)
_BIAS_EXCEPTED = ", and for any mean over findings that is biased"


def _test(method: Method) -> MethodName:
    """A method that is not listed above is called by its key."""
    return TESTS.get(method.key, MethodName(method.key))


def name_of_classical_test(method: Method) -> str:
    return _test(method).name


def name_of_test(method: Method) -> str:
    return SMALL_SAMPLE_TEST if method.basis == "small-sample" else name_of_classical_test(method)


def classical_meaning(methods: Iterable[Method]) -> str:
    """The footnote of the column that stands beside our own p-values."""
    names = dict.fromkeys(name_of_classical_test(method) for method in methods)
    return (
        f"{CLASSICAL_P} = by {' or '.join(names)}, which can reject too often where errors are few."
    )


def small_sample_intervals(methods: dict[str, Method | None]) -> str:
    """The footnote that names the rows whose intervals are ours."""
    small_sample = [
        name for name, method in methods.items() if method and method.basis == "small-sample"
    ]
    if not small_sample:
        return ""
    which = ""
    if len(small_sample) < len(methods):
        has_commas = any("," in name for name in small_sample)
        which = f" for {listing(small_sample, most=6, quote=has_commas)}"
    return f"Intervals are rocstrata's own small-sample ones{which}."


def _details(method: Method) -> list[str]:
    """Of a published method all, and of ours those that are not common to them."""
    details = [text for item, text in _DEPARTURES.items() if item in method.departures]
    if method.basis == "classical" and method.link != "identity":
        return [f"on the {method.link} scale", *details]
    return details


def _interval_text(method: Method, cite: Cite) -> str:
    if method.basis == "small-sample":
        return ", ".join(["rocstrata's own small-sample intervals", *_details(method)])
    return ", ".join(
        [_INTERVALS.get(method.key, MethodName(method.key)).cited(cite), *_details(method)]
    )


def _test_text(method: Method, cite: Cite) -> str:
    lead = "rocstrata's own small-sample form of " if method.basis == "small-sample" else ""
    return ", ".join([lead + _test(method).cited(cite), *_details(method)])


def _tests_text(methods: list[Method], cite: Cite) -> str:
    """The published tests, and then ours, which need not name them again."""
    published = [method for method in methods if method.basis == "classical"]
    small_sample = [method for method in methods if method.basis != "classical"]
    keys = {method.key for method in published}
    if not small_sample or not keys >= {method.key for method in small_sample}:
        return _either(f"by {_test_text(method, cite)}" for method in methods)
    details = dict.fromkeys(text for method in small_sample for text in _details(method))
    form = f"rocstrata's own small-sample form of {'that test' if len(keys) == 1 else 'these'}"
    return f"{_tests_text(published, cite)}; or by {', '.join([form, *details])}"


def _common_text(methods: Iterable[Method]) -> str:
    """How our own methods among these depart from the published ones."""
    small_sample = [method for method in methods if method.basis == "small-sample"]
    links = sorted({method.link for method in small_sample} - {"identity"})
    departures = {item for method in small_sample for item in method.departures}
    steps = [f"worked on the {link} scale" for link in links]
    steps += [text for item, text in _COMMON.items() if item in departures]
    return series(steps) if steps else ""


@dataclass
class Records:
    """The methods that were used, by what they were used for, and then by measure."""

    inference: Inference
    level: str
    cite: Cite
    intervals: dict[str, list[Method]] = field(default_factory=dict)
    tests: dict[tuple[str, str], list[Method]] = field(default_factory=dict)
    sides: dict[str, dict[str, None]] = field(default_factory=dict)

    def add_intervals(self, quantity: str, methods: Iterable[Method | None]) -> None:
        self.intervals.setdefault(quantity, []).extend(set(filter(None, methods)))

    def add_tests(self, subject: str, quantity: str, methods: Iterable[Method | None]) -> None:
        """`subject` has a place for the quantity, as in 'Differences in {}'."""
        self.tests.setdefault((subject, quantity), []).extend(set(filter(None, methods)))

    def add_sides(self, quantity: str, claim: str) -> None:
        """`claim` is what a one-sided test shows; a two-sided one has none."""
        self.sides.setdefault(claim, {})[quantity] = None

    def sentences(self) -> list[str]:
        """Each measure's methods once; measures with the same methods share a sentence."""
        quantities: dict[tuple[str, str], list[str]] = {}
        for quantity, methods in self.intervals.items():
            if methods:
                text = _either(_interval_text(method, self.cite) for method in _merged(methods))
                subject = f"The {self.level} confidence intervals of {{}} were"
                quantities.setdefault((subject, text), []).append(quantity)
        for (subject, quantity), methods in self.tests.items():
            if methods:
                text = _tests_text(_merged(methods), self.cite)
                quantities.setdefault((f"{subject} assessed", text), []).append(quantity)
        used = {quantity: list(methods) for quantity, methods in self.intervals.items()}
        for (_, quantity), methods in self.tests.items():
            used.setdefault(quantity, []).extend(methods)
        for quantity, methods in used.items():
            if text := _common_text(methods):
                subject = "For {}, the small-sample methods, as far as the data called for it,"
                quantities.setdefault((subject, text), []).append(quantity)
        sentences = [
            f"{lead.format(series(names))} {text}." for (lead, text), names in quantities.items()
        ]
        every = [method for methods in used.values() for method in methods]
        return [*self._rule(every), *sentences, *self._sidedness()]

    def _rule(self, methods: list[Method]) -> list[str]:
        if self.inference != "auto" or all(method.basis == "classical" for method in methods):
            return []
        is_biased = any(Departure.BIAS in method.departures for method in methods)
        return [f"{_RULE}{_BIAS_EXCEPTED}." if is_biased else f"{_RULE}."]

    def _sidedness(self) -> list[str]:
        sentences = [
            f"Tests of {series(list(names))} were one-sided ({claim})."
            for claim, names in self.sides.items()
            if claim
        ]
        if sentences:
            return [
                *sentences,
                "Intervals are two-sided, so those tests were judged at half the level.",
            ]
        return ["Tests were two-sided."] if self.sides else []


def _either(texts: Iterable[str]) -> str:
    first, *others = dict.fromkeys(texts)
    return f"{first}; or, where that did not apply, {'; or '.join(others)}" if others else first


def _merged(methods: Iterable[Method]) -> list[Method]:
    """One for each kind, with every departure that any of them made; the published ones first."""
    kinds: dict[Method, Method] = {}
    for method in methods:
        link = method.link if method.basis == "classical" else ""
        kind = Method(method.key, method.basis, link)
        kinds[kind] = kinds.get(kind, kind).departing(*method.departures)
    return sorted(kinds.values(), key=lambda method: (method.basis, method.key, method.link))
