"""What several sections of a reader study say alike."""

from collections.abc import Sequence

from rocstrata.errors import Caution, listing
from rocstrata.results.readers import Readings
from rocstrata.sections.draft import Draft

EFFECTS = {
    None: "readers and cases as random",
    "readers": "readers as fixed and cases as random",
    "cases": "readers as random and cases as fixed",
}
WITH_RUNS = ", and with the spread between iterations added"


def method_of(draft: Draft) -> str:
    """Completes 'by ...'."""
    if draft.options.covariance == "u-statistic":
        return "a t test on the unbiased variance from U-statistics"
    return "the Obuchowski-Rockette method"


def spoken(kind: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{kind} {name}" if name.isdigit() else name


def note_left_out(draft: Draft, readers: Sequence[str], within: str = "") -> None:
    """`within` names a group, which gets a note and no warning."""
    note = (
        f"Left out of the analysis{within}, because every modality needs a value: reader "
        f"{listing(readers, quote=False)}."
    )
    draft.notes.append(note if within else Caution(note))
    draft.methods.append(note)


def describe_panel(draft: Draft, panel: Readings) -> None:
    """Who is left out, and which intervals the means have."""
    if panel.left_out:
        within = "" if panel.is_whole else f" of {panel.place.factor} = {panel.place.group}"
        note_left_out(draft, panel.left_out, within)
    if panel.is_of_rates:
        draft.describe(
            "The readers' mean likelihood ratio was that of their mean sensitivity and mean "
            "specificity, and its logarithm was analyzed by the delta method"
        )
    for modality, mean in panel.means.items():
        if mean.get("variance_unbiased", 0) < 0:
            where = "" if panel.is_whole else f" in {panel.place.factor} = {panel.place.group}"
            subject = f"the mean {panel.quantity} of {spoken('modality', modality)}{where}"
            draft.notes.append(Caution(f"For {subject}, {mean['reason']}."))
    methods = (mean.method for mean in panel.means.values())
    draft.records.add_intervals(f"the readers' mean {panel.measure.title}", methods)
