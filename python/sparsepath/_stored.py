"""The format version that every stored record carries."""

from typing import Any, TypeVar

FORMAT_VERSION = 1

_Record = TypeVar("_Record")


def versioned(fields: dict[str, Any]) -> dict[str, Any]:
    """Wrap an object's fields for pickling."""
    return {"format": FORMAT_VERSION, "fields": fields}


def stored_fields(state: dict[str, Any]) -> dict[str, Any]:
    """Unwrap what `versioned` wrote. Migrations from older formats belong here."""
    if state["format"] > FORMAT_VERSION:
        raise ValueError(
            f"this object was stored in format {state['format']}, and this sparsepath reads "
            f"formats up to {FORMAT_VERSION}: upgrade sparsepath"
        )
    fields: dict[str, Any] = state["fields"]
    return fields


class Stored:
    """Base of the records that users may pickle."""

    @classmethod
    def _of(cls: type[_Record], **fields: Any) -> _Record:
        """Make a record from all its fields, in a third of the time of a frozen __init__."""
        record = object.__new__(cls)
        object.__setattr__(record, "__dict__", fields)
        return record

    def __getstate__(self) -> dict[str, Any]:
        return versioned(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(stored_fields(state))
