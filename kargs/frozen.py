"""The base class of kargs's records: a frozen dataclass that is cheap to define.

Defining the model with `dataclasses` would add a sixth to the time of a short run. Type checkers
are told that these are dataclasses, so they check every field's name and type.
"""

from typing import TYPE_CHECKING, Any

__all__ = ["Frozen", "fields_of", "replace"]

if TYPE_CHECKING:
    from dataclasses import replace

    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls

    def replace(record, /, **changes):
        """A copy of the record, with some fields changed."""
        return type(record)(**(vars(record) | changes))


@dataclass_transform(frozen_default=True)
class Frozen:
    """A subclass's annotations are its fields, and the values beside them are the defaults."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        names = list(cls.__annotations__)
        parameters = ", ".join(f"{n}=defaults['{n}']" if n in vars(cls) else n for n in names)
        scope: dict[str, Any] = {"defaults": vars(cls)}
        stores = "".join(f"; _values['{name}'] = {name}" for name in names)
        exec(f"def __init__(self, {parameters}): _values = self.__dict__{stores}", scope)
        scope["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
        cls.__init__ = scope["__init__"]  # type: ignore[method-assign]

    if not TYPE_CHECKING:  # Type checkers would take this to allow any attribute.

        def __setattr__(self, name, _=None):
            raise AttributeError(f"cannot change '{name}': a {type(self).__name__} is frozen")

        __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash(tuple(self.__dict__.values()))

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self.__dict__.items())
        return f"{type(self).__name__}({shown})"


def fields_of(record: Frozen) -> dict[str, Any]:
    """Each field's name and value, in order."""
    return dict(vars(record))
