"""Numba plumbing: the kernel decorators, and typed views of raw memory.

Kernels reach the scene through addresses held in one record. Passing arrays from function to
function instead would cost more than tracing the rays. Whoever fills a record keeps its arrays alive.
"""

import ctypes
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ocdgen.backends.builtin.tracing import lanes
from ocdgen.backends.builtin.tracing.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])
Struct = Any
"""A structured NumPy scalar. Kernels read its fields as attributes, and Python by name."""

_OPTIONS = {"fastmath": {"contract", "arcp", "nsz", "afn"}, "error_model": "numpy"}
_LANES_SOURCE = inspect.getsource(lanes)
"""No kernel names the operators that it uses, so its cache would miss a change to them."""
_INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: F) -> F:
    """A function for kernels to call. Python cannot call it."""
    return numba.njit(**_OPTIONS, **_INTERNAL)(function)


def inlined(function: F) -> F:
    """As `compiled`, and always merged into its caller."""
    return numba.njit(**_OPTIONS, **_INTERNAL, forceinline=True)(function)


def kernel(function: F) -> F:
    """An entry point for Python, compiled once and kept in the user's cache."""
    dispatcher = numba.njit(**_OPTIONS, nogil=True)(function)
    dispatcher._cache = KernelCache(function, (_OPTIONS, _LANES_SOURCE))
    return dispatcher


def declare(library: ctypes.CDLL, **functions: tuple[Any, list[Any]]) -> None:
    """Give C functions their result and argument types."""
    for name, (result, arguments) in functions.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments


def new_record(dtype: np.dtype[Any]) -> Struct:
    """A zeroed record that Python can fill and kernels can read."""
    return np.zeros(1, dtype)[0]


def on_stack(dtype: np.dtype[Any]) -> Callable[[], Struct]:
    """For kernels: a function that gives an unfilled record, valid until its caller returns."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def allocate(_: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                memory = builder.alloca(context.get_value_type(record).pointee)
            memory.align = 64
            return memory

        return record(), emit

    return allocate


@intrinsic
def address_of(_: Any, value: Any) -> Any:
    """Of a record, or of an array's first element."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = (
            context.make_array(value)(context, builder, args[0]).data if isinstance(value, types.Array) else args[0]
        )
        return builder.ptrtoint(pointer, ir.IntType(64))

    return types.int64(value), emit


@intrinsic
def call_c(_: Any, function: Any, arguments: Any) -> Any:
    """Call the `void` C function at an address with a tuple of addresses."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = cgutils.unpack_tuple(builder, args[1])
        prototype = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(args[0], prototype.as_pointer()), values)

    return types.void(types.int64, types.UniTuple(types.int64, len(arguments))), emit
