"""Compiled kernels on disk, each named after all the code and constants that went into it.

Numba's own cache goes by the path and date of a kernel's file. It misses changes to what the kernel calls, falls
back on `__pycache__` where the cache is read-only, and hands damaged machine code to LLVM, which aborts.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import click
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from ocdgen.backends.builtin.checked_files import read_checked, write_checked
from ocdgen.files import cache_folder

SUFFIX = ".kernel"
COMPILING_NOTICE = "Compiling the renderer for this machine. It takes about half a minute, and is kept for next time."


def kernel_folder() -> Path:
    return cache_folder() / "kernels"


class KernelCache(NullCache):
    """Stands in for a Numba dispatcher's cache."""

    announces = False
    """Whether the next kernel that has to be compiled says so."""

    def __init__(self, function: Callable[..., Any], options: object) -> None:
        self._function, self._options, self._folder = function, options, kernel_folder()

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        rtsys.initialize(context)  # All that stored code needs. Refreshing the context would take most of a second.
        content = read_checked(self._path(signature, context.codegen()))
        if not content and KernelCache.announces:
            KernelCache.announces = False
            click.echo(COMPILING_NOTICE, err=True)
        return CompileResult._rebuild(context, *pickle.loads(content)) if content else None

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:
            raise TypeError(f"{self._function.__name__} holds an address, so it would not work in another process")
        write_checked(self._path(signature, compiled.codegen), serialize.dumps(compiled._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        machine = sys.implementation.cache_tag, numba.__version__, codegen.magic_tuple()
        inputs = [*machine, [str(argument) for argument in signature], *_parts((self._function, self._options), set())]
        return (
            self._folder / f"{self._function.__name__}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]}{SUFFIX}"
        )


def describe_kernels() -> str:
    """The state of the cache, for `ocdgen doctor`."""
    files = list(kernel_folder().glob(f"*{SUFFIX}"))
    if not files:
        return "none compiled yet; the first image compiles them"
    damaged = sum(read_checked(path) is None for path in files)
    return f"{len(files) - damaged} compiled" + (f", and {damaged} damaged, to be compiled again" if damaged else "")


def _parts(value: Any, seen: set[FunctionType]) -> Iterator[Any]:
    """All that decides what a value compiles to: code, and the constants, tables and functions that it names."""
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen and value.__module__.partition(".")[0] not in ("numba", "numpy", "llvmlite"):
            seen.add(value)
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _parts([value.__code__, value.__defaults__, closure, list(_named_by(value))], seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, dict | tuple | list):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _parts(item, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, type | ModuleType):
        yield value.__name__, getattr(value, "_fields", None)
    else:
        yield value


def _named_by(function: FunctionType) -> Iterator[Any]:
    """The globals that a function names, and the members that it names of our modules."""
    names = list(_names_in(function.__code__))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value.__name__.startswith("ocdgen."):
            yield from (vars(value)[name] for name in names if name in vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
