"""Turn the lists, arrays and Series that the Python functions take into checked arrays."""

from collections.abc import Hashable, Mapping, MappingView, Set
from datetime import date, timedelta
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocstrata.categories import CODES, category_numbers
from rocstrata.errors import InputError
from rocstrata.phrases import listing

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def unwrapped(values: Any) -> Any:
    """A tensor, or a list of them, as an array. Lists and pandas' objects stay as they are."""
    if isinstance(values, list | tuple) and len(values) and hasattr(values[0], "detach"):
        return [unwrapped(part)[()] for part in values]
    if isinstance(values, np.ndarray | np.generic) or hasattr(values, "isna"):
        return values
    for step in ("detach", "cpu"):
        values = getattr(values, step)() if hasattr(values, step) else values
    if "bfloat16" in str(getattr(values, "dtype", "")) and hasattr(values, "float"):
        values = values.float()  # NumPy has no such type
    if hasattr(values, "numpy"):
        return np.asarray(values.numpy())
    return np.asarray(values) if hasattr(values, "__array__") else values


def as_array(values: Any, name: str) -> Any:
    """As `unwrapped`, with lists as arrays too, in which pandas' NA is None."""
    values = unwrapped(values)
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix. Pass its toarray().")
    if isinstance(values, list | tuple):
        try:
            values = np.ma.stack(values) if values and np.ma.isMA(values[0]) else np.array(values)
        except ValueError:
            raise InputError(f"{name} holds lists of different lengths.") from None
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "names", None):
        raise InputError(f"{name} is a structured array. Pass one of its fields.")
    if isinstance(dtype, np.dtype) and dtype.kind == "O":
        kinds = {kind.__name__: kind for kind in set(map(type, np.ravel(values)))}
        if nested := [text for text, kind in kinds.items() if not issubclass(kind, Hashable)]:
            raise InputError(f"{name} needs one value per case, but holds a {nested[0]}.")
        if "NAType" in kinds and isinstance(values, np.ndarray):
            cells = [None if type(cell) is kinds["NAType"] else cell for cell in values.flat]
            return np.array(cells, dtype=object).reshape(values.shape)
    return values


def has_runs(shape: tuple[int, ...], cases: int) -> bool:
    """Whether an array is runs × cases, or runs × cases × findings. A square one is not."""
    if len(shape) == 2:
        return shape[1] == cases != shape[0]
    return len(shape) == 3 and shape[1] == cases


def sum_tolerance(classes: int) -> float:
    """How far from 1 rounding may take the sum of so many probabilities.

    At two decimals each is off by up to 0.005, but among many classes most of that cancels.
    """
    return min(max(0.005 * classes, 0.02), 0.05) + 1e-4 * classes


def sums_to_one(probabilities: Floats, whole: float = 1) -> bool:
    """Whether each row sums to 1, or to another `whole`. A row with a blank does not count."""
    with np.errstate(invalid="ignore"):
        totals = probabilities.sum(axis=1) / whole
    return not (np.abs(totals - 1) > sum_tolerance(probabilities.shape[1])).any()


def check_runs(array: NDArray[Any], name: str) -> None:
    """Refuse class probabilities that lie on their side: as runs, their mean area would be 0.5."""
    is_matrix = array.ndim == 2 and len(array) > 1 and array.dtype.kind == "f"
    if is_matrix and not np.isnan(array).any() and sums_to_one(array.T):
        raise InputError(
            f"{name} has the shape {array.shape}, and each column sums to 1. Class probabilities "
            "need a row per case: transpose it."
        )


def check_aligned(**inputs: Any) -> None:
    """Refuse inputs of different lengths, and pandas objects whose indexes differ."""
    given = {name: unwrapped(value) for name, value in inputs.items() if value is not None}
    for name, value in given.items():
        is_single = not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0
        if is_single or isinstance(value, str | bytes | Mapping | MappingView | Set):
            raise InputError(f"{name} must be a list, array or Series with one value per case.")
    if len({len(value) for value in given.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(value):,}" for name, value in given.items())
        raise InputError(f"Every input needs one value per case, but {lengths}.")
    indexes = [(name, value.index) for name, value in given.items() if hasattr(value, "iloc")]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f"{indexes[0][0]} and {name} have different indexes, so their rows may be "
                "different cases. Align them with .reindex(), or pass .to_numpy() to pair them "
                "by position."
            )


def as_floats(values: Any, name: str) -> Floats:
    """Convert to floats of any shape; whatever is missing becomes NaN."""
    values = as_array(values, name)
    if values is None or getattr(getattr(values, "dtype", None), "kind", "") in ("c", "M"):
        raise InputError(f"{name} must hold real numbers, not {getattr(values, 'dtype', None)}.")
    categorical = getattr(values, "cat", values)
    if hasattr(categorical, "codes") and categorical.ordered:
        codes = getattr(values, "attrs", {}).get(CODES, {}).get(getattr(values, "name", None), {})
        numbers = category_numbers(categorical.categories, codes)
        return np.asarray(np.array([*numbers, np.nan])[categorical.codes])
    try:
        if hasattr(values, "isna"):
            return np.asarray(values.to_numpy(dtype=float, na_value=np.nan), dtype=float)
        if np.ma.isMaskedArray(values):
            return np.asarray(np.ma.filled(values.astype(float), np.nan))
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must hold numbers or ordered categories ({str(error)[:100]}). "
            "Convert it first."
        ) from None


def as_days(values: Any) -> Any:
    """Durations as numbers of days. Anything else stays as it is."""
    array = np.asarray(as_array(values, "time"))
    objects = array.ravel() if array.dtype == object else ()
    if any(isinstance(cell, timedelta) for cell in objects):
        durations = [cell if isinstance(cell, timedelta) else None for cell in objects]
        array = np.array(durations, dtype="timedelta64[us]").reshape(array.shape)
    elif array.dtype.kind == "M" or any(isinstance(cell, date) for cell in objects):
        raise InputError("A follow-up time is a duration, and not a date. Subtract the start.")
    if array.dtype.kind != "m":
        return values
    # NumPy divides no months or years by days, but converts them by their mean length.
    return array.astype("timedelta64[us]") / np.timedelta64(1, "D")


def status_and_time(values: Any) -> dict[str, NDArray[Any]]:
    """The two fields of scikit-survival's structured outcome, by name; none for another array."""
    names = getattr(getattr(values, "dtype", None), "names", None)
    if names is None:
        return {}
    if len(names) != 2:
        raise InputError(
            f"A structured truth needs an event and a time, but its fields are {listing(names)}."
        )
    if values.dtype[1].kind == "b":  # the event comes first, unless it is plainly the second
        names = names[::-1]
    return {name: np.asarray(values[name]) for name in names}


def as_vector(values: ArrayLike, name: str) -> Floats:
    """Convert to one float per case."""
    array = as_floats(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        message = f"{name} needs one value per case, but its shape is {array.shape}."
        if array.shape[1:] == (2,):
            message += f" For class probabilities, pass the positive class's column: {name}[:, 1]."
        raise InputError(message)
    return array


def as_truth(values: ArrayLike) -> Bools:
    """Convert 0/1, −1/1 or booleans to True for a positive case."""
    if type(values) is np.ndarray and values.dtype == bool and values.ndim == 1:
        return values
    try:
        numbers = as_vector(values, "truth")
    except InputError as error:
        raise InputError(f"{error} For labels, pass truth == 'the positive label'.") from None
    positive: Bools = numbers == 1
    negatives = len(numbers) - np.count_nonzero(positive)
    if negatives in (np.count_nonzero(numbers == 0), np.count_nonzero(numbers == -1)):
        return positive
    if np.isnan(numbers).any():
        position = np.flatnonzero(np.isnan(numbers))[0]
        raise InputError(f"truth is missing at position {position}. Leave such cases out.")
    message = f"truth must be 0/1, -1/1 or boolean, but holds {listing(np.unique(numbers))}."
    if ((numbers > 0) & (numbers < 1)).any():
        raise InputError(f"{message} For soft labels, use estimate or soft_performance.")
    raise InputError(f"{message} Pass truth == label.")


def as_shares(values: ArrayLike) -> Bools | Floats:
    """As `as_truth`, unless there are fractions, each a case's share of being positive."""
    try:
        numbers = as_vector(values, "truth")
    except InputError:
        return as_truth(values)
    if not ((numbers > 0) & (numbers < 1)).any():
        return as_truth(values)
    _refuse_first(numbers, ~((numbers >= 0) & (numbers <= 1)), "truth", "in [0, 1]")
    return numbers


def as_booleans(truth: Bools | Floats) -> Bools | Floats:
    """As booleans if every value is 0 or 1, and otherwise as it is."""
    if truth.dtype == bool or (truth * (1 - truth) != 0).any():
        return truth
    return np.asarray(truth == 1)


def as_weights(values: ArrayLike | None, name: str = "weight") -> Floats | None:
    if values is None:
        return None
    numbers = as_vector(values, name)
    _refuse_first(numbers, ~((numbers >= 0) & np.isfinite(numbers)), name, "a number, 0 or more")
    return numbers


def as_counts(values: ArrayLike | None) -> Floats | None:
    numbers = as_weights(values, "count")
    if numbers is not None:
        _refuse_first(
            numbers, numbers % 1 > 0, "count", "a whole number; for fractions, pass weight"
        )
    return numbers


def _refuse_first(numbers: Floats, wrong: Bools, name: str, wanted: str) -> None:
    if wrong.any():
        place = wrong.argmax()
        raise InputError(f"{name} is {numbers[place]:g} at position {place}, but must be {wanted}.")


def as_labels(values: Any, name: str, *, allow_blanks: bool = False) -> tuple[Ints, list[Any]]:
    """Number the distinct labels from 0, in sorted order. A blank, if it is allowed, is −1."""
    values = as_array(values, name)
    array = np.asarray(values)
    if not array.ndim or array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} needs one label per case, but its shape is {array.shape}.")
    array = array.ravel()
    if hasattr(values, "isna"):
        missing = np.asarray(values.isna()).ravel()
    else:
        missing = (array != array) | np.ravel(np.ma.getmask(values))
        if array.dtype == object:
            missing |= array == None  # noqa: E711
    if not missing.any():
        return _numbered(array)
    if not allow_blanks:
        position = np.flatnonzero(missing)[0]
        raise InputError(f"{name} is missing at position {position}. Give every case a label.")
    codes = np.full(len(array), -1)
    codes[~missing], labels = _numbered(array[~missing])
    return codes, labels


def _numbered(labels: NDArray[Any]) -> tuple[Ints, list[Any]]:
    if labels.dtype == object:
        # Numbers sort as numbers, whichever type of array holds them.
        are_numbers = all(isinstance(label, Real | np.bool_) for label in labels)
        labels = np.array(labels.tolist()) if are_numbers else labels.astype(str)
    if labels.dtype.kind in "biuf":
        # The usual truth of 0 and 1 needs no sorting.
        is_one = labels == 1
        if 0 < np.count_nonzero(is_one) == np.count_nonzero(labels) < len(labels):
            return is_one.astype(np.intp), np.array([0, 1], dtype=labels.dtype).tolist()
    distinct, codes = np.unique(labels, return_inverse=True)
    return codes, distinct.tolist()


def as_clusters(cluster: ArrayLike | None) -> Ints | None:
    """Number the clusters from 0, if there are any."""
    return None if cluster is None else as_labels(cluster, "cluster")[0]


def rows_of(values: Floats, rows: Bools) -> Floats:
    """Without a copy where all are wanted, since embeddings are large."""
    return values if rows.all() else values[rows]


def owners_of(cluster: Ints | None, size: int) -> Ints:
    """Each case's cluster; without clusters, each case is its own."""
    return np.arange(size) if cluster is None else cluster


def rows_by_code(codes: Ints) -> list[Ints]:
    """The rows that hold each code, from 0 up, in their own order."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def evenly_spaced(size: int, most: int) -> Ints:
    """At most so many places among `size`, with the first and the last."""
    return np.unique(np.linspace(0, size - 1, most).round().astype(np.intp))


def rank_order(values: Floats) -> Ints:
    """The positions of values without NaN, from the lowest to the highest.

    `argsort` waits for memory, at up to three times the cost of `sort`. So each value's last bits
    make room for its position, and only values that differ in no other bit are sorted again.
    """
    bits, width = np.asarray(values, dtype=np.float64).view(np.int64), len(values).bit_length()
    # As integers, negative numbers run backwards.
    keys = bits >> 63
    keys &= 2**63 - 1
    keys ^= bits
    keys &= -(2**width)
    keys |= np.arange(len(keys))
    keys.sort()
    order: Ints = keys & (2**width - 1)
    keys >>= width
    close = np.zeros(len(keys) + 1, dtype=bool)
    np.equal(keys[1:], keys[:-1], out=close[1:-1])
    close = close[1:] | close[:-1]
    unsure = order[close]
    order[close] = unsure[np.argsort(values[unsure], kind="stable")]
    return order


def midranks(values: Floats, mass: Floats) -> Floats:
    """For each value, the mass of all lower ones and half the mass of the equal ones."""
    places = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(places, mass)
    return np.asarray((np.cumsum(tied) - tied / 2)[places])


def block_starts(values: Floats | Ints | Bools) -> Ints:
    """Where each stretch of equal neighbors starts."""
    new = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=new[1:])
    return np.flatnonzero(new)


def at_or_above(values: Floats, threshold: float) -> Bools:
    """Also counts the threshold itself as lower precision stores it: 0.699999988 is 0.7."""
    called: Bools = values >= threshold
    with np.errstate(over="ignore"):
        narrow = [kind(threshold) for kind in (np.float32, np.float16)]
    for stored in (number for number in narrow if float(str(number)) == threshold):
        called |= (values == float(stored)) | (values == float(f"{float(stored):.9g}"))
    return called


def check_unit_range(values: Floats, name: str) -> None:
    """Refuse values outside [0, 1], naming the first."""
    if values.size and (np.fmin.reduce(values, None) < 0 or np.fmax.reduce(values, None) > 1):
        place = np.argwhere((values < 0) | (values > 1))[0]
        column = f", column {place[1]}" if len(place) > 1 else ""
        raise InputError(
            f"{name} must lie in [0, 1], but row {place[0]}{column} holds "
            f"{values[tuple(place)]:g}. If these are percentages, divide them by 100."
        )
