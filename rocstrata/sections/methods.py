"""The words for each record of a method: in a footnote, in the methods, and in the full record."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rocstrata.inference.method import ENOUGH_ERRORS, Departure, Method
from rocstrata.options import Options
from rocstrata.report.content import Statement
from rocstrata.report.methods import Place, Record, Step
from rocstrata.results.rows import ComparisonRow, EstimateRow, TestRow
from rocstrata.sections.names import the


class MethodName(NamedTuple):
    name: str  # "{paired}" stands for the design of a pair
    source: str = ""  # short forms that `references.toml` has
    details: str = ""  # for the full record

    @property
    def cited(self) -> str:
        return with_sources(self.name, self.source)


_DELTA_METHOD = "standard errors and covariances from the delta method (influence values)"
_TESTS = {
    "independent": MethodName("{paired} z test"),
    "score": MethodName("{paired} z test"),
    "influence": MethodName("{paired} z test", details=_DELTA_METHOD),
    "separate_fits": MethodName(
        "{paired} z test",
        "adapted from Hanley and McNeil 1983",
        "the correlation of the two separate fits estimated from influence values",
    ),
    "bivariate": MethodName(
        "ROCKIT's {paired} z test", "Metz, Herman and Roe 1998", "a joint fit of both curves"
    ),
    "delong": MethodName("DeLong's test", "DeLong et al. 1988"),
    "cluster": MethodName(
        "z test for clustered data", "Obuchowski 1997", "influence values summed per cluster"
    ),
    "runs": MethodName("variance-components t test", "adapted from Hillis 2014"),
    "refitted": MethodName(
        "z test corrected for overlapping training sets", "adapted from Nadeau and Bengio 2003"
    ),
    "corrected_t": MethodName("corrected resampled t test", "Nadeau and Bengio 2003"),
    "least_squares": MethodName(
        "{paired} z test", details="shared and unshared cases pooled by least squares"
    ),
    "newcombe": MethodName("Newcombe's score test", "Newcombe 1998", "the matching interval"),
    "tango": MethodName("McNemar's test", "McNemar 1947", "Tango's score interval (Tango 1998)"),
    "tango_margin": MethodName("Tango's score test", "Tango 1998", "the matching interval"),
    "newcombe_correlated": MethodName(
        "{paired} score test",
        "adapted from Zou and Donner 2008",
        "effective sample sizes (Korn and Graubard 1998) and the estimates' correlation",
    ),
    "student": MethodName("{paired} t test", details="Welch's degrees of freedom if unpaired"),
    "obuchowski_rockette": MethodName(
        "Obuchowski-Rockette test", "Obuchowski and Rockette 1995; Hillis 2007"
    ),
    "u_statistic": MethodName("t test on the unbiased variance", "Gallas et al. 2009"),
    "bootstrap": MethodName("z test with bootstrap standard errors"),
    "wilcoxon": MethodName("Wilcoxon's signed-rank test"),
    "homogeneity": MethodName("Wald test of homogeneity"),
    "trend": MethodName("z test for trend", details="the weighted least-squares slope"),
    "interaction": MethodName("Wald test of interaction"),
}
_INTERVALS = {
    "wald": MethodName("Wald intervals"),
    "student": MethodName("Student's t intervals"),
    "corrected_t": MethodName("corrected resampled t intervals", "Nadeau and Bengio 2003"),
    "wilson": MethodName("Wilson intervals", "Wilson 1927"),
    "korn_graubard": MethodName(
        "Wilson intervals on the effective sample size", "adapted from Korn and Graubard 1998"
    ),
    "hillis": MethodName("t intervals", "Hillis 2007"),
    "bootstrap": MethodName("bootstrap-t intervals", "Efron and Tibshirani 1993"),
}
_DESIGNS = {"paired": "paired ", "partially_paired": "partially paired ", "unpaired": "unpaired "}
_DEPARTURES = {
    Departure.SCORE: "the score-type variance described in the rocstrata manual",
    Departure.SMALL_CLASSES: "a t distribution for small classes",
    Departure.JACKKNIFE: "the variance and degrees of freedom from the jackknife",
    Departure.EFFECTIVE_SIZES: "effective sample sizes for clustered or weighted cases",
    Departure.FEW_CLUSTERS: "degrees of freedom from the number of clusters",
    Departure.RUNS: "Welch's degrees of freedom",
    Departure.BIAS: "a jackknife correction for bias",
    Departure.HALF_CASE: "half a case added to each cell where one was empty",
    Departure.AGREEMENT: "a score bound where both sides agreed on every case",
    Departure.SAME_CASES: "a correction for reliabilities estimated from the same cases",
    Departure.UNSEEN: "the variance of one more rare, heavily weighted case",
    Departure.FLOOR: "a lower bound on each variance",
}
_SMALL_SAMPLES = "small-sample methods from the rocstrata manual were used"
_FEW_ERRORS = f"only in analyses where an estimate had fewer than {ENOUGH_ERRORS} expected errors"
_FEW_VERIFIED = "only where few errors, or few heavily weighted cases, decided an estimate"
_OF_AN_AREA = " (for an area, smaller class size × [1 − area])"
_AT_ANY_SIZE = {
    Departure.BIAS: "where a mean over findings was biased",
    Departure.AGREEMENT: "where two results agreed on every case",
}
SINGLE_READERS = "for single readers"
SAME_CASES = "p, same cases"
SAME_CASES_MEANING = (
    f"{SAME_CASES}: the p-value that holds if reliability was estimated from these same cases."
)
_SAME_CASES_STEP = Step(
    Place.CHECKS,
    "because reliability was estimated from the errors on similar cases (neighbors) in this "
    "sample, tests between strata were corrected as described in the rocstrata manual",
)
TWO_SIDED = Step(
    Place.SIDES, "all tests were two-sided", beside_others="all other tests were two-sided"
)


def with_sources(text: str, *sources: str) -> str:
    return f"{text} ({'; '.join(sources)})" if any(sources) else text


def as_method(place: Place, text: str) -> Statement:
    """A sentence that the terminal prints among the results, and a manuscript in its methods."""
    return Statement(text, methods=[Step(place, text)], is_method=True)


def _test(row: ComparisonRow | TestRow) -> MethodName:
    """A method that is not listed above is called by its key."""
    assert row.record is not None
    key, design = row.record.key, ""
    if isinstance(row, ComparisonRow):
        design = row.design
        if key == "tango" and row.has_margin:
            key = "tango_margin"  # only at a difference of 0 is it McNemar's
    method = _TESTS.get(key, MethodName(key))
    return method._replace(name=method.name.replace("{paired} ", _DESIGNS.get(design, "")))


def name_of_test(row: ComparisonRow | TestRow) -> str:
    """For a footnote: the test itself, or the one that a small-sample test stands in for."""
    return _test(row).name


def with_article(test: str) -> str:
    if "'s " in test:
        return test
    return f"{'an' if test[0] in 'uO' else 'a'} {test}"


def small_sample_form(test: str) -> str:
    """A person's name stands only for the test that they published."""
    is_named = "'s " in test or test.startswith("Obuchowski")
    if is_named:
        return f"small-sample form of {with_article(test)}"
    return f"small-sample {test.removeprefix('Wald ')}"


def interval_steps(
    rows: Iterable[EstimateRow], subject: str, options: Options, *, within: str = ""
) -> Iterator[Step]:
    """`within` names the strata of these rows."""
    level = f"{100 * options.confidence_level:.10g}%"
    opening = f"the {level} confidence intervals (CIs) were"
    if _is_set_apart(within, options):
        opening = f"{within}, the {level} CIs were"
    records = {row.record: bool(row.n_readers) for row in rows if row.record}
    are_readers_means = any(records.values())
    for method in _merged(records):
        name = _INTERVALS.get(method.key, MethodName(method.key))
        if method.basis == "small-sample" and are_readers_means:
            name = _INTERVALS["hillis"]
        elif method.key == "wald" and Departure.RUNS in method.departures:
            name = MethodName("t intervals")
        form_of = ""
        if method.basis == "small-sample":
            name, form_of = MethodName("small-sample intervals"), name.cited
        record = _record(f"confidence interval {within}", subject, name, method)
        yield Step(Place.INTERVALS, name.cited, opening, subject, form_of=form_of, record=record)
        yield from _further_steps(method, subject, options)


def steps_of_tests(
    rows: Iterable[ComparisonRow | TestRow],
    subject: str,
    options: Options,
    *,
    compared: str,
    place: Place = Place.TESTS,
    within: str = "",
    are_overall: bool = False,
) -> Iterator[Step]:
    """`compared` is what the tests are between, such as 'models'. Overall tests span them all."""
    result, opening = f"comparison of {compared}", f"{compared} were compared using"
    if are_overall:
        result = f"variation across {compared}"
        opening = f"{result} was assessed with"
    elif not compared.startswith(("the ", "pairs")):
        opening = f"the {opening}"
    if _is_set_apart(within, options):
        opening = f"{within}, {opening}"
    by_name: dict[MethodName, list[Method]] = {}
    for row in rows:
        if row.record:
            by_name.setdefault(_test(row), []).append(row.record)
    for test, methods in by_name.items():
        for method in _merged(methods):
            name, form_of = test._replace(name=with_article(test.name)), ""
            if method.basis == "small-sample":
                form_of = name.cited
                name = name._replace(name=f"a {small_sample_form(test.name)}")
            record = _record(f"{result} {within}", subject, name, method)
            # Overall tests of several kinds are no alternatives, so they are listed by name alone.
            about = "" if are_overall else subject
            yield Step(place, name.cited, opening, about, form_of=form_of, record=record)
            yield from _further_steps(method, subject, options)
            if Departure.SAME_CASES in method.departures:
                yield _SAME_CASES_STEP


def _is_set_apart(within: str, options: Options) -> bool:
    """What holds for each site, group or reader must not be taken for the method of their mean."""
    return within == SINGLE_READERS or bool(
        within and (options.sites or options.has_mean_over_groups)
    )


def _merged(methods: Iterable[Method]) -> list[Method]:
    """One of each kind, with every departure that any of them made."""
    kinds: dict[Method, Method] = {}
    for method in dict.fromkeys(methods):
        kind = Method(method.key, method.basis, method.link)
        kinds[kind] = kinds.get(kind, kind).departing(*method.departures)
    return sorted(kinds.values(), key=lambda method: method.basis != "classical")


def _record(result: str, subject: str, name: MethodName, method: Method) -> Record:
    text = name.cited
    if method.link != "identity":
        text += f" on the {method.link} scale"
    details = [words for item, words in _DEPARTURES.items() if item in method.departures]
    result = result.rstrip() + (" (small-sample)" if method.basis == "small-sample" else "")
    return Record(result, subject, text, tuple(filter(None, [name.details, *details])))


def _further_steps(method: Method, subject: str, options: Options) -> Iterator[Step]:
    if method.basis == "classical":
        if method.link != "identity":
            yield Step(Place.SCALES, the(subject), f"the {method.link} scale was used for")
    elif options.inference == "small-sample":
        yield Step(Place.SMALL_SAMPLES, "wherever they applied", _SMALL_SAMPLES)
    else:
        if options.inference == "auto" and options.verification:
            yield Step(Place.SMALL_SAMPLES, _FEW_VERIFIED, _SMALL_SAMPLES)
        elif options.inference == "auto":
            ending = _OF_AN_AREA if method.link == "probit" else ""
            yield Step(Place.SMALL_SAMPLES, _FEW_ERRORS, _SMALL_SAMPLES, ending=ending)
        for departure, where in _AT_ANY_SIZE.items():
            if departure in method.departures:
                yield Step(Place.SMALL_SAMPLES, where, _SMALL_SAMPLES)
