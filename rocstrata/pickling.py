"""Pickle results that hold a lambda or a local function, such as a user's own measure."""

import io
import pickle
from dataclasses import fields
from typing import Any


class Picklable:
    """A result that the plain `pickle` can store, whatever functions it holds."""

    def __getnewargs__(self: Any) -> tuple[Any, ...]:
        """The arguments that make it again; by default, the fields of a dataclass."""
        return tuple(getattr(self, field.name) for field in fields(self))

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, item: Any) -> Any:
                # Results within this one go into the same pickle, and so share their arrays.
                if isinstance(item, Picklable):
                    return type(item), item.__getnewargs__()
                return super().reducer_override(item)

        stream = io.BytesIO()
        Pickler(stream).dump(self)
        return pickle.loads, (stream.getvalue(),)
