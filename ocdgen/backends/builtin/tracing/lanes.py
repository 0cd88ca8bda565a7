"""Values for `COUNT` rays at once, which kernels compute on with the processor's vector instructions.

`Floats`, `Ints`, `Flags` and `Triples` take Python's operators, with each other and with plain numbers. A branch
becomes `where`, or `if some(flags)` round work that is often needless. LLVM splits the vectors to fit any processor.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Annotated, Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

COUNT = 8
"""The width of AVX2. Without AVX-512, Embree takes a wider packet apart and traces its rays one by one."""
_BIT, _WORD = ir.IntType(1), ir.IntType(32)
_ELEMENTS = {"flag": _BIT, "int": _WORD, "address": ir.IntType(64), "float": ir.FloatType()}
_SCALARS = {"flag": types.boolean, "int": types.int32, "address": types.int64, "float": types.float32}
"""Values of two kinds combine as the later one."""


class Lanes(types.Type):
    """Numba's type for `parts` vectors of one kind."""

    def __init__(self, kind: str, parts: int = 1) -> None:
        self.kind, self.parts = kind, parts
        super().__init__(f"Lanes({kind}, {parts})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(_ELEMENTS[self.kind], COUNT)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(lanes.vector, lanes.parts))


FLAGS, INTS, ADDRESSES, FLOATS = (Lanes(kind) for kind in _ELEMENTS)
TRIPLES = Lanes("float", 3)
Flags = Annotated[Any, FLAGS]
Ints = Annotated[Any, INTS]
Floats = Annotated[Any, FLOATS]
Triples = Annotated[Any, TRIPLES]
"""Positions, directions or colours."""


def shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_WORD, len(order)), list(order)))


def _kind_of(value: Any) -> str:
    if isinstance(value, Lanes):
        return value.kind
    return "flag" if isinstance(value, types.Boolean) else "int" if isinstance(value, types.Integer) else "float"


def _joined(values: Sequence[Any], least: str = "flag") -> Lanes:
    kind = max(least, *map(_kind_of, values), key=list(_ELEMENTS).index)
    return Lanes(kind, max(getattr(value, "parts", 1) for value in values))


def vectors_of(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> list[Any]:
    """The LLVM vectors of a number or of lanes, widened to `wanted`."""
    if not isinstance(given, Lanes):
        scalar = context.cast(builder, value, given, _SCALARS[wanted.kind])
        first = builder.insert_element(wanted.vector(ir.Undefined), scalar, _WORD(0))
        return [shuffle(builder, first, first, [0] * COUNT)] * wanted.parts
    vectors = [builder.extract_value(value, part) for part in range(given.parts)]
    if given.kind != wanted.kind:
        signed, unsigned = (builder.sitofp, builder.uitofp) if wanted.kind == "float" else (builder.sext, builder.zext)
        vectors = [(unsigned if given.kind == "flag" else signed)(vector, wanted.vector) for vector in vectors]
    return vectors * (wanted.parts // given.parts)


def _lane_by_lane(lanes: Lanes, emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [vectors_of(context, builder, *pair, lanes) for pair in zip(args, signature.args, strict=True)]
        return cgutils.pack_array(builder, [emit(builder, *vectors) for vectors in zip(*operands, strict=True)])

    return generate


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


def _instruction(for_floats: str, for_ints: str) -> Callable[..., Any]:
    return lambda builder, a, *b: getattr(builder, for_floats if _is_float(a) else for_ints)(a, *b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(sign, a, b)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        prototype = ir.FunctionType(a.type, [a.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}.v{COUNT}f32"), [a])

    return emit


def _define(function: Any, emit: Callable[..., Any], least: str = "flag", result: Lanes | None = None) -> None:
    """Teach Numba one of Python's operators."""

    def typer(a: Any, b: Any = None) -> Lanes | None:
        operands = [a] if b is None else [a, b]
        return (result or _joined(operands, least)) if any(isinstance(value, Lanes) for value in operands) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lane_by_lane(_joined(signature.args, least), emit)(context, builder, signature, args)

    type_callable(function)(lambda _: typer)
    for operands in ([Lanes], [Lanes, Lanes], [Lanes, types.Any], [types.Any, Lanes]):
        lower_builtin(function, *operands)(lower)


for _name, _floats, _ints, _least in (
    ("add", "fadd", "add", "int"),
    ("sub", "fsub", "sub", "int"),
    ("mul", "fmul", "mul", "int"),
    ("truediv", "fdiv", "", "float"),
    ("and", "", "and_", "flag"),
    ("or", "", "or_", "flag"),
    ("xor", "", "xor", "flag"),
    ("lshift", "", "shl", "int"),
    ("rshift", "", "lshr", "int"),
):
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), _instruction(_floats, _ints), _least)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_sign), "int", FLAGS)
_define(operator.neg, _instruction("fneg", "neg"))
_define(operator.invert, _instruction("", "not_"))
_define(abs, _llvm("fabs"), "float")


def _function_of_one(emit: Callable[..., Any], takes: str, gives: str) -> Any:
    @intrinsic
    def function(_: Any, a: Any) -> Any:
        lanes = _joined([a], takes)
        return Lanes(gives, lanes.parts)(a), _lane_by_lane(lanes, emit)

    return function


def _extreme(sign: str) -> Any:
    @intrinsic
    def function(_: Any, a: Any, b: Any) -> Any:
        lanes = _joined([a, b])
        return lanes(a, b), _lane_by_lane(lanes, lambda ir, x, y: ir.select(_comparison(sign)(ir, x, y), x, y))

    return function


sqrt, floor = (_function_of_one(_llvm(name), "float", "float") for name in ("sqrt", "floor"))
as_flags, as_floats = (_function_of_one(lambda _, a: a, kind, kind) for kind in ("flag", "float"))
as_ints = _function_of_one(lambda builder, a: builder.fptosi(a, INTS.vector), "float", "int")
minimum, maximum = _extreme("<"), _extreme(">")
"""The second argument wins over a NaN."""


@intrinsic
def where(_: Any, flags: Any, chosen: Any, other: Any) -> Any:
    """Of numbers, lanes, or named tuples of lanes."""

    def select(context: Any, builder: Any, bits: Any, values: Any, given: Any) -> Any:
        vectors = [vectors_of(context, builder, *pair, _joined(given)) for pair in zip(values, given, strict=True)]
        return cgutils.pack_array(builder, [builder.select(bits, *pair) for pair in zip(*vectors, strict=True)])

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (bits,) = vectors_of(context, builder, args[0], flags, FLAGS)
        if not isinstance(chosen, types.BaseTuple):
            return select(context, builder, bits, args[1:], (chosen, other))
        fields = zip(chosen, *(cgutils.unpack_tuple(builder, value, len(chosen)) for value in args[1:]), strict=True)
        return context.make_tuple(builder, chosen, [select(context, builder, bits, ab, (t, t)) for t, *ab in fields])

    return (chosen if isinstance(chosen, types.BaseTuple) else _joined([chosen, other]))(flags, chosen, other), emit


@intrinsic
def some(_: Any, flags: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.extract_value(args[0], 0), ir.IntType(COUNT))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(FLAGS), emit


@intrinsic
def lane_numbers(_: Any) -> Any:
    return INTS(), lambda context, builder, *_: cgutils.pack_array(builder, [INTS.vector(list(range(COUNT)))])


@intrinsic
def triple(_: Any, x: Any, y: Any, z: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return cgutils.pack_array(builder, [vectors_of(context, builder, *pair, FLOATS)[0] for pair in pairs])

    return TRIPLES(x, y, z), emit


@intrinsic
def split(_: Any, a: Any) -> Any:
    """The three `Floats` of `Triples`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = [cgutils.pack_array(builder, [part]) for part in vectors_of(context, builder, args[0], a, TRIPLES)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(FLOATS, 3)(a), emit


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        products = _lane_by_lane(TRIPLES, _instruction("fmul", ""))(context, builder, signature, args)
        return cgutils.pack_array(builder, [reduce(builder.fadd, cgutils.unpack_tuple(builder, products, 3))])

    return FLOATS(a, b), emit
