"""Moved to `planning`."""

from rocstrata.inference.planning import SIMULATED_BELOW as SIMULATED_BELOW
from rocstrata.inference.planning import Trial as Trial
from rocstrata.inference.planning import passes as passes
from rocstrata.inference.planning import simulated_plan as simulated_plan
