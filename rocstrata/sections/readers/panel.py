"""Each reader's area in each modality."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.measure import Measure
from rocstrata.inference.readers import ReaderAnova
from rocstrata.io.shapes.model import Cases
from rocstrata.options import Options

Key = tuple[str, str]  # modality and reader


def spoken(kind: str, name: str) -> str:
    """'reader 1' for a bare number, and any other name as it is."""
    return f"{kind} {name}" if name.isdigit() else name


@dataclass(frozen=True, eq=False)
class Panel:
    cases: Cases
    measure: Measure
    estimates: dict[Key, Estimate]
    modalities: list[str]
    readers: list[str]  # those with an area in every modality
    standalone: dict[str, Key]  # the model's reading to set against each modality
    places: dict[Key, int]
    covariance: Floats

    def keys(self, modality: str) -> list[Key]:
        return [(modality, reader) for reader in self.readers]

    def anova(self, rows: list[list[Key]], options: Options) -> ReaderAnova:
        areas = np.array([[self.estimates[key].value for key in row] for row in rows])
        places = [self.places[key] for row in rows for key in row]
        return ReaderAnova(areas, self.covariance[np.ix_(places, places)], options.fixed)
