"""What several sections of a reader study say alike."""

from rocstrata.errors import Caution, listing
from rocstrata.results.readers import Readings
from rocstrata.sections.draft import Draft

EFFECTS = {
    None: "readers and cases as random",
    "readers": "readers as fixed and cases as random",
    "cases": "readers as random and cases as fixed",
}
WITH_RUNS = ", and with the spread between iterations added"


def spoken(kind: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{kind} {name}" if name.isdigit() else name


def describe_panel(draft: Draft, panel: Readings) -> None:
    """Who is left out, and which intervals the means have."""
    if panel.left_out:
        within = "" if panel.is_whole else f" of {panel.place.factor} = {panel.place.group}"
        note = (
            f"Left out of the analysis{within}, because every modality needs a value: reader "
            f"{listing(panel.left_out, quote=False)}."
        )
        draft.notes.append(Caution(note) if panel.is_whole else note)
        draft.methods.append(note)
    methods = (mean.method for mean in panel.means.values())
    draft.records.add_intervals(f"the readers' mean {panel.measure.title}", methods)
