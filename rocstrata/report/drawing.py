"""What a figure is made from."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Drawing:
    """A figure's caption and data. The data is computed only if the figure is drawn."""

    caption: str
    data: Callable[[], pd.DataFrame]
    axis_label: str = ""
    kind: str = ""
