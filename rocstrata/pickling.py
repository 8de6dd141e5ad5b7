"""Pickle results that hold a lambda or a local function, such as a user's own measure."""

import io
import pickle
from dataclasses import fields
from typing import Any


class Picklable:
    """A dataclass that the plain `pickle` can store, whatever functions its fields hold."""

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, item: Any) -> Any:
                # Results within this one go into the same pickle, and so share their arrays.
                if isinstance(item, Picklable):
                    return type(item), _values_of(item)
                return super().reducer_override(item)

        stream = io.BytesIO()
        Pickler(stream).dump(self)
        return pickle.loads, (stream.getvalue(),)


def _values_of(result: Any) -> tuple[Any, ...]:
    return tuple(getattr(result, field.name) for field in fields(result))
