"""The measures that memberships have too. Their sums for memberships are in `rocstrata.soft`."""

from dataclasses import replace

from rocstrata.measures.cutoff import NPV, PPV, SENSITIVITY, SPECIFICITY

# In the order of `soft.sums.MEASURES`. Hardened memberships are 0 or 1, hence the threshold.
SOFT_MEASURES = tuple(
    replace(measure, outcomes=("binary", "memberships"), threshold=1)
    for measure in (SENSITIVITY, SPECIFICITY, PPV, NPV)
)
