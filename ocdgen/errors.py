"""Errors that are the user's to fix. Each message is one line with the cause and the remedy."""

import difflib
import importlib.util
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class OcdError(Exception):
    """Bad input or an unusable environment; commands print it without a traceback."""


class Absent(OcdError):
    """Something optional is not there. The message says what follows from that."""


def unknown_name(what: str, name: str, valid: Iterable[str]) -> OcdError:
    """The error for a misspelt name, with the nearest valid one."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0)
    if not nearest:
        return OcdError(f"Unknown {what} {name!r}; none is available.")
    choices = f" Choose from: {', '.join(names)}." if len(names) <= 12 else ""
    return OcdError(f"Unknown {what} {name!r}. Did you mean {nearest[0]!r}?{choices}")


def plain_name(name: str) -> str:
    """What two spellings of one name share: it has no letter case, white space, hyphens or underscores."""
    return "".join(c for c in unicodedata.normalize("NFKC", name).casefold() if not (c.isspace() or c in "-_"))


def pick(what: str, name: str, valid: Iterable[str]) -> str:
    """The valid name that `name` spells, forgiving what `plain_name` does."""
    names = {plain_name(option): option for option in valid}
    if plain_name(name) not in names:
        raise unknown_name(what, name, names.values())
    return names[plain_name(name)]


def first_problem(error: "ValidationError") -> str:
    """Pydantic's first complaint as `field: what is wrong`."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    text = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {text}" if field else text


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install line unless every one of `modules` can be imported."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if missing:
        raise OcdError(f'This needs {", ".join(missing)}. In your ocdgen checkout, run: pip install ".[{extra}]"')
