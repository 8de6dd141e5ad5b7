"""Small sample tables. `validation/builders/examples.py` writes them."""

from __future__ import annotations

from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING

from rocstrata.arguments import checks_arguments
from rocstrata.errors import check_choice

if TYPE_CHECKING:
    import pandas as pd

_WISCONSIN = (
    "Breast Cancer Wisconsin (Diagnostic) data by Wolberg, Street and Mangasarian, UCI Machine "
    "Learning Repository, CC BY 4.0, as shipped in scikit-learn."
)
_DIGITS = (
    "Optical Recognition of Handwritten Digits data by E. Alpaydin, UCI Machine Learning "
    "Repository, as shipped in scikit-learn."
)
CREDITS = {
    "strata": f"A GRNN's outputs and reliabilities, derived from the {_WISCONSIN}",
    "models": f"Three models' outputs and reliabilities, derived from the {_WISCONSIN}",
    "features": f"Eight features of the {_WISCONSIN}",
    "predictions": f"A GRNN's outputs beside eight features of the {_WISCONSIN}",
    "digits": f"A logistic regression's out-of-fold probabilities, derived from the {_DIGITS}",
    "spectra": "Simulated spectra of tissue mixtures of 40 patients, with soft references.",
    "soft": "Simulated tissue mixtures of 40 patients, with cross-validated predictions.",
    "readers": "A simulated study of five readers and two modalities.",
    "screening": "A simulated study of eight readers with and without an aid: ratings and recalls.",
    "findings": "Simulated outputs of two models, with three seeds each, for six findings.",
    "diagnosis": "Simulated risks from two models, with each patient's split, age and site.",
    "partial": "Simulated scores of two modalities for 400 patients, of whom 208 had only one.",
    "prognosis": "Simulated follow-up of 800 patients, with two models' risks by 2 and 5 years.",
    "sites": "Simulated risks from two models at eight hospitals, with each patient's sex.",
    "triage": "Simulated patients with chest pain: two tests, a marker, and reasons for exclusion.",
    "studies": "The 2 × 2 tables of 16 simulated studies of one test.",
    "leaderboard": "Simulated probabilities of 20 teams for one test set.",
    "ood": "Simulated scores of four out-of-distribution detectors, with three seeds each.",
    "organs": "Simulated Dice and HD95 of three segmentation networks, for four organs.",
    "datasets": "Simulated accuracies of six classifiers on 18 data sets.",
    "marks": "Simulated marks of two lesion detectors on 150 scans.",
    "monitor": "Simulated reliabilities over eight months, with a shift in the last two.",
}
# Each reads the table of its own name, from its own folder.
ANALYSES = ("diagnosis.toml", "prognosis.toml", "readers.toml", "findings.toml")


def example_file(name: str) -> Traversable:
    check_choice("The example", name, [*CREDITS, *ANALYSES])
    return files(__name__) / (name if name in ANALYSES else f"{name}.csv")


@checks_arguments
def load_example(name: str = "strata") -> pd.DataFrame:
    """Load a sample table; its ``attrs["credit"]`` says where it comes from.

    Parameters
    ----------
    name : str
        ``strata``, ``models``, ``features`` and ``predictions`` derive from the Wisconsin
        breast-cancer data [1]_, and ``digits`` from images of handwritten digits [2]_.
        ``spectra``, ``soft``, ``readers``, ``screening``, ``findings``, ``diagnosis``,
        ``partial``, ``prognosis``, ``sites``, ``triage``, ``studies``, ``leaderboard``, ``ood``,
        ``organs``, ``datasets``, ``marks`` and ``monitor`` are simulated.

    Returns
    -------
    pandas.DataFrame

    References
    ----------
    .. [1] Wolberg, Mangasarian, Street and Street, Breast Cancer Wisconsin (Diagnostic), UCI
       Machine Learning Repository, CC BY 4.0.
    .. [2] Alpaydin, Optical Recognition of Handwritten Digits, UCI Machine Learning Repository.

    Examples
    --------
    >>> load_example().columns.tolist()
    ['case', 'truth', 'o', 'r', 'r_from']
    """
    from rocstrata.io.formats.files import read_table

    with as_file(example_file(name)) as path:
        table = read_table(path)
    table.attrs["credit"] = CREDITS[name]
    return table
