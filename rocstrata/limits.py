"""How large an input may be. `docs/limits.md` explains each limit."""

from rocstrata.errors import InputError

LIMITS = {
    "rows": 20_000_000,
    "columns": 5_000,
    "unpacked bytes": 2**31,
    "files": 2_000,
    "strata": 100,
    "data sets": 500,
    "marks": 5_000_000,
    "conditions": 100,
    "measures": 50,
    "tasks": 2_000,
    "estimates": 20_000,
    "folds": 100,
    "factors": 20,
    "cut-offs": 50,
    "analyses": 100,
    "horizons": 20,
    "risk groups": 10,
    "described columns": 200,
    "model terms": 100,
    "cases times resamples": 200_000_000,
    "confidences": 20,
    "readers": 200,
    "readings": 2_000,
    "classes": 200,
    "periods": 1_000,
    "pairwise comparisons": 10_000,
    "resamples": 100_000,
    "cases times permutations": 5_000_000_000,
    "iterations": 10_000,
    "values after pivoting": 200_000_000,
    "values in the soft bootstrap": 500_000_000,
    "jackknife refits": 50_000,
    "cases in a study": 20_000,
    "features in a study": 1_000,
}
NO_NEIGHBOR_SHARE = 0.05  # the most that a default radius leaves without a neighbor


def check_limit(what: str, count: int, remedy: str) -> None:
    """Refuse, before any work is done, a count past its limit."""
    if count > LIMITS[what]:
        raise InputError(f"Too many {what}: {count:,}, and the limit is {LIMITS[what]:,}. {remedy}")


# What one figure holds. Its legend, or a line in it, says where there is more.
MOST_PANELS, MOST_CURVES, MOST_FOREST_LINES = 16, 12, 130
MOST_BANDS, MOST_WITH_POINTS = 2, 3  # curves; more bands would blend, and hide them
