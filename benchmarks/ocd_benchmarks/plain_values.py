"""Settings as Python's own numbers and tuples, whatever NumPy or pandas handed over."""

from dataclasses import fields
from typing import Any

from ocdgen.errors import OcdError


def plain_value(value: Any) -> Any:
    """A NumPy number as Python's, and an array, series or list as a tuple of such."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(plain_value, value)) if isinstance(value, list | tuple | range) else value


def whole(option: str, value: Any) -> int:
    """`value` as an int. A row of a data frame holds 3 as 3.0."""
    value = plain_value(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1 != 0:
        raise OcdError(f"{option} is {value!r}. Give a whole number.")
    return int(value)


def make_plain(settings: Any, *counts: str) -> None:
    """Apply `plain_value` to each field of a frozen dataclass that is being made, and `whole` to its `counts`."""
    for field in fields(settings):
        value = plain_value(getattr(settings, field.name))
        if field.name in counts and value is not None:
            value = whole(f"--{field.name.replace('_', '-')}", value)
        object.__setattr__(settings, field.name, value)
