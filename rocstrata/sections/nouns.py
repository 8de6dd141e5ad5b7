"""The user's own words for the cases, the models and the time, from options and column names."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocstrata.options import Options
from rocstrata.phrases import counted, plural
from rocstrata.report.markup import capital

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure
    from rocstrata.results.layout import CaseSummary

# A word in a column's name is taken as a noun only if it is one of these.
_MODELS = (
    *("model", "test", "modality", "method", "algorithm", "network", "classifier", "detector"),
    *("marker", "assay", "system", "team", "device", "scanner", "architecture", "arm"),
)
_SITES = ("site", "study", "hospital", "center", "centre", "clinic", "cohort", "country", "trial")
_PAPERS = {
    "studies",
    "studlab",
    "author",
    "authors",
    "paper",
    "publication",
    "citation",
    "reference",
}
_CLUSTERS = ("patient", "subject", "participant", "slide", "scan", "video", "speaker", "family")
_TASKS = ("organ", "structure", "region", "tissue", "class", "label", "task")
_RUNS = ("seed", "repeat", "repetition")
_TIMES = ("year", "month", "week", "day", "hour")
_PEOPLE = (
    *("patients", "participants", "subjects", "people", "individuals", "adults", "children"),
    *("infants", "women", "men", "volunteers"),
)
_METRICS = {"dice": "Dice", "iou": "IoU", "miou": "mIoU", "jaccard": "Jaccard index"} | {
    name.lower(): name
    for name in ("DSC", "NSD", "HD", "HD95", "ASSD", "PSNR", "SSIM", "MAE", "MSE", "RMSE", "BLEU")
}


@dataclass(frozen=True)
class Nouns:
    options: Options
    columns: Mapping[str, Sequence[str]]  # the names of those that have each role
    are_yes_no: bool = False
    are_tests: bool = False  # whether at least half of those that are compared are yes/no tests
    default_unit: str = "case"

    # Names

    def label(self, name: str, column: str | None = None) -> str:
        """For a table or a figure, where a label such as 'image model' gets its capital."""
        label = self.options.labels.of_value(column, name)
        is_phrase = label != name and re.match(r"[a-z]+(-[a-z]+)* ", label)
        label = label.removeprefix("the ") if is_phrase else label
        return capital(label) if is_phrase else label

    def spoken(self, name: str) -> str:
        """For a sentence, where that label is 'the image model'."""
        label = self.options.labels(name)
        *others, last = label.split() or [""]
        needs_article = (
            others and last in (*_MODELS, "score", "rule", "index") and others[0].lower() != "the"
        )
        return f"the {label}" if needs_article and label != name else label

    def measure(self, measure: "Measure") -> str:
        """Its label, which may be for its name or for its usual title."""
        labels = self.options.labels.new
        title = self.value if measure.name == "mean" else measure.title
        for name in (measure.name, title):
            if name in labels:
                return labels[name]
        return self.per_unit(_METRICS.get(title, title))

    def heading(self, measure: "Measure") -> str:
        return capital(self.measure(measure))

    def per_unit(self, text: str) -> str:
        """Such as 'false positives per scan'."""
        return text.replace(" per case", f" per {self.cases(1).removeprefix('1 ')}")

    @property
    def value(self) -> str:
        """What the columns of --value measure: their one name, or the words that all share."""
        first, *others = self.options.value or ("value",)
        if not others:
            return first
        shared = [word for word in _words(first) if all(word in _words(name) for name in others)]
        return " ".join(shared) or "value"

    # Kinds of things

    def model(self, default: str = "") -> str:
        """The word that heads the column of the models. A label for it changes it."""
        default = default or ("test" if self.are_tests else "model")
        return self.options.labels(self._noun_of("condition", _MODELS) or default)

    @property
    def site(self) -> str:
        words = _words(self.options.labels(self.options.sites or ""))
        default = "study" if _PAPERS & set(words) else "site"
        return next((word for word in words if word in _SITES), default)

    @property
    def sites(self) -> str:
        return plural(self.site)

    @property
    def cluster(self) -> str:
        return self._noun_of("cluster", _CLUSTERS) or "cluster"

    @property
    def task(self) -> str:
        """What a case has several values for."""
        return self._noun_of("task", _TASKS) or "finding"

    @property
    def run(self) -> str:
        return self._noun_of("iteration", _RUNS) or "run"

    @property
    def runs(self) -> str:
        return plural(self.run)

    def _noun_of(self, role: str, known: Sequence[str]) -> str:
        names = map(self.options.labels, self.columns.get(role, ()))
        words = (word for name in names for word in _words(name))
        singulars = (form for word in words for form in (word, word.removesuffix("s")))
        return next((word for word in singulars if word in known), "")

    def tasks(self, cases: "CaseSummary") -> str:
        """What a macro mean is over."""
        if cases.exclusive:
            return "classes, each against the rest"
        return plural(self.task) if cases.outcome == "value" else "findings"

    # The cases

    @property
    def units(self) -> str:
        return self.options.unit or plural(self.default_unit)

    def cases(self, n: int) -> str:
        """Such as '600 patients'."""
        is_regular = re.search("(?<!ie|se|xe|he)s$", self.units)
        return counted(n, self.units[:-1] if is_regular else self.default_unit, self.units)

    @property
    def truth(self) -> str:
        return "outcome" if self.options.time or self.options.fits_models else "reference standard"

    @property
    def event(self) -> str:
        return self.options.disease or "the event"

    def of_class(self, name: str) -> str:
        """A heading for the negative, the positive or the unverified cases."""
        disease = self.options.disease
        if name in self.options.labels.new or not disease or name not in ("negative", "positive"):
            return capital(self.options.labels(name))
        return f"{'With' if name == 'positive' else 'Without'} {disease}"

    @property
    def of_them(self) -> str:
        """What joins a total to a part of it. An unknown --unit may or may not be people."""
        if self.units.split()[-1].lower() in _PEOPLE:
            return ", of whom "
        return "; " if self.options.unit else ", of which "

    # Time

    @property
    def time_unit(self) -> str:
        """In the singular; or empty, if it is not known."""
        given = self.options.time_unit
        return given.removesuffix("s") if given else self._noun_of("time", _TIMES)

    def time(self, horizon: float | None) -> str:
        """Such as '5 years'. All of the follow-up has no time."""
        if horizon is None or not math.isfinite(horizon):
            return ""
        if not self.time_unit:
            return f"time {horizon:g}"
        return f"{horizon:g} {self.time_unit if horizon == 1 else plural(self.time_unit)}"

    def at_time(self, quantity: str, horizon: float | None) -> str:
        """Such as '5-year AUC'."""
        if not self.time(horizon):
            return quantity
        if self.time_unit:
            return f"{horizon:g}-{self.time_unit} {quantity}"
        return f"{quantity} at {self.time(horizon)}"


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*", name)]
