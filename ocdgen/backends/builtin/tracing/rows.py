"""Lanes to and from memory: runs of values, and rows of tables."""

from typing import Any, Generic, TypeVar, get_type_hints

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ocdgen.backends.builtin.tracing.lanes import (
    ADDRESSES,
    COUNT,
    FLAGS,
    FLOATS,
    INTS,
    TRIPLES,
    Ints,
    Lanes,
    lane_numbers,
    minimum,
    shuffle,
    vectors_of,
)
from ocdgen.backends.builtin.tracing.native import inlined

Fields = TypeVar("Fields")
WORD_BYTES = 4
RUN_BYTES = COUNT * WORD_BYTES
_QUAD = COUNT // 2
_WORD, _LONG = ir.IntType(32), ir.IntType(64)
_FORMATS = {FLAGS: "i4", INTS: "i4", FLOATS: "f4", TRIPLES: "3f4"}


def _pointer(builder: Any, address: Any, offset: int, to: Any) -> Any:
    return builder.inttoptr(builder.add(address, _LONG(offset)), to.as_pointer())


def _loader(lanes: Lanes) -> Any:
    @intrinsic
    def load(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            starts = [_pointer(builder, args[0], part * RUN_BYTES, lanes.vector) for part in range(lanes.parts)]
            return cgutils.pack_array(builder, [builder.load(start, align=WORD_BYTES) for start in starts])

        return lanes(types.int64), emit

    return load


load_ints, load_floats, load_triples = map(_loader, (INTS, FLOATS, TRIPLES))
"""From a run of `COUNT` values at an address, or three runs in a row."""


@intrinsic
def store(_: Any, address: Any, value: Any) -> Any:
    """The reverse of loading. A number fills a run."""
    lanes = value if isinstance(value, Lanes) else INTS if isinstance(value, types.Integer) else FLOATS

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for part, vector in enumerate(vectors_of(context, builder, args[1], value, lanes)):
            builder.store(vector, _pointer(builder, args[0], part * RUN_BYTES, lanes.vector), align=WORD_BYTES)

    return types.void(types.int64, value), emit


@intrinsic
def addresses(_: Any, address: Any) -> Any:
    """An address for every lane, so that `where` can choose between tables."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, vectors_of(context, builder, args[0], address, ADDRESSES))

    return ADDRESSES(address), emit


def _row_starts(context: Any, builder: Any, signature: Any, args: Any, row_bytes: int) -> list[Any]:
    """Each lane's address, from a table (an array or its address) and indices as the first two arguments."""
    table, given = args[0], signature.args[0]
    if isinstance(given, types.Array):
        table, given = builder.ptrtoint(context.make_array(given)(context, builder, table).data, _LONG), types.int64
    (indices,) = vectors_of(context, builder, args[1], signature.args[1], ADDRESSES)
    (start,) = vectors_of(context, builder, table, given, ADDRESSES)
    starts = builder.add(start, builder.mul(indices, ADDRESSES.vector([row_bytes] * COUNT)))
    return [builder.extract_element(starts, _WORD(lane)) for lane in range(COUNT)]


@intrinsic
def pick(_: Any, table: Any, indices: Any) -> Any:
    """`Ints` from a table of 32-bit integers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = INTS.vector(ir.Undefined)
        for lane, start in enumerate(_row_starts(context, builder, signature, args, WORD_BYTES)):
            vector = builder.insert_element(vector, builder.load(_pointer(builder, start, 0, _WORD)), _WORD(lane))
        return cgutils.pack_array(builder, [vector])

    return INTS(table, indices), emit


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Of four vectors, each half for itself, which processors do much faster than across the halves."""

    def mixed(first: Any, second: Any, *order: int) -> Any:
        return shuffle(builder, first, second, [*order, *(lane + _QUAD for lane in order)])

    low, high = ([mixed(*vectors[k : k + 2], i, i + COUNT, i + 1, i + 1 + COUNT) for k in (0, 2)] for i in (0, 2))
    return [mixed(*pair, i, i + 1, i + COUNT, i + 1 + COUNT) for pair in (low, high) for i in (0, 2)]


class RowFormat(Generic[Fields]):
    """The layout of an array whose rows have the fields of a named tuple of lanes.

    In kernels, `read(table, indices)` gives such a tuple, and `write(table, indices, row)` stores one. A table is an
    array or its address. Numba finds these only as globals of their own.
    """

    def __init__(self, row_class: type[Fields]) -> None:
        fields = {name: hint.__metadata__[0] for name, hint in get_type_hints(row_class, include_extras=True).items()}
        self.dtype = np.dtype([(name, _FORMATS[lanes]) for name, lanes in fields.items()])
        kinds, row_bytes = tuple(fields.values()), self.dtype.itemsize
        row_type, words = types.BaseTuple.from_types(kinds, row_class), row_bytes // WORD_BYTES
        blocks = [(start, min(words - start, _QUAD)) for start in range(0, words, _QUAD)]

        def emit_read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            starts, columns = _row_starts(context, builder, signature, args, row_bytes), []
            for first, width in blocks:
                block = ir.VectorType(_WORD, width)
                order = [half + min(word, width - 1) for half in (0, width) for word in range(_QUAD)]
                rows = [builder.load(_pointer(builder, at, first * WORD_BYTES, block), align=1) for at in starts]
                columns += _transposed(
                    builder, [shuffle(builder, rows[k], rows[k + _QUAD], order) for k in range(_QUAD)]
                )
            values = []
            for lanes in kinds:
                parts = [columns.pop(0) for _ in range(lanes.parts)]
                convert = builder.trunc if lanes == FLAGS else builder.bitcast
                values.append(cgutils.pack_array(builder, [convert(part, lanes.vector) for part in parts]))
            return context.make_tuple(builder, row_type, values)

        def emit_write(context: Any, builder: Any, signature: Any, args: Any) -> None:
            starts = _row_starts(context, builder, signature, args, row_bytes)
            columns = [
                (builder.zext if lanes == FLAGS else builder.bitcast)(part, INTS.vector)
                for lanes, value in zip(kinds, cgutils.unpack_tuple(builder, args[2], len(kinds)), strict=True)
                for part in cgutils.unpack_tuple(builder, value, lanes.parts)
            ] + [INTS.vector(ir.Undefined)] * _QUAD
            for first, width in blocks:
                pairs = _transposed(builder, columns[first : first + _QUAD])
                for lane, at in enumerate(starts):
                    pair, half = pairs[lane % _QUAD], lane - lane % _QUAD
                    block = shuffle(builder, pair, pair, range(half, half + width))
                    builder.store(block, _pointer(builder, at, first * WORD_BYTES, block.type), align=1)

        def read(_: Any, table: Any, indices: Any) -> Any:
            return row_type(table, indices), emit_read

        def write(_: Any, table: Any, indices: Any, row: Any) -> Any:
            return types.void(table, indices, row_type), emit_write

        self.read, self.write = intrinsic(read), intrinsic(write)

    def empty(self, count: int) -> np.ndarray:
        return np.empty(count, self.dtype)


@inlined
def run_from(first: int, count: int) -> Ints:
    """The indices from `first` on. Lanes past the end repeat the last of `count`."""
    return minimum(lane_numbers() + first, count - 1)
