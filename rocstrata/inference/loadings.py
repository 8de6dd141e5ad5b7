"""Moved to `influence`."""

from rocstrata.inference.influence import Loadings as Loadings
from rocstrata.inference.influence import as_correlation as as_correlation
from rocstrata.inference.influence import gram as gram
from rocstrata.inference.influence import weighted_sum as weighted_sum
