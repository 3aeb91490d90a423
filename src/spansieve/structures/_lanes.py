"""A few float64 values that kernels compute on at once.

The label axis is too short for the compiler to vectorise unaided, and numba's `exp` and `log` are scalar. A `Lanes`
value is an LLVM vector, which becomes whatever registers the processor has. It supports +, -, * and / with another or
with a float, and exists only inside compiled code.

The functions below emit LLVM. A kernel calls them without `builder`, and with `(array, index)` for `(pointer, room)`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from spansieve.structures._arrays import Floats

Lanes: TypeAlias = Any

# One register's worth. numba keys its cache by these same features, so a cached kernel always agrees.
_FEATURES = getattr(config, "CPU_FEATURES", None)
LANES = 8 if "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES) else 4
LOWEST = float(np.finfo(np.float64).min)  # subtracted in place of -inf, so that -inf minus it is not NaN
EXP_FLOOR = -345.0  # exp gives 0 below this, so that a product of two results is never a slow subnormal

_DOUBLES, _LONGS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)
_INT = ir.IntType(32)


def padded(values: Floats) -> Floats:
    """With zeros, to whole lanes along every axis."""
    result = np.zeros([size + -size % LANES for size in values.shape])
    result[tuple(map(slice, values.shape))] = values
    return result


class _LanesType(types.Type):
    pass


_TYPE = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _primitive(result: Any, arity: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Let kernels call a function that emits LLVM: `emit(builder, *operands)`.

    Floats arrive spread over the lanes. An array and a tuple of indices arrive as a pointer and the room left on the
    last axis, which must be contiguous. Bounds are not checked.
    """

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        typers: dict[int, Any] = {1: lambda a: result, 2: lambda a, b: result, 3: lambda a, b, c: result}
        type_callable(emit)(lambda context: typers[arity])
        lower_builtin(emit, *[types.Any] * arity)(_lowering(emit))
        return emit

    return register


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, operands = signature.args, []
        if isinstance(kinds[0], types.Array):
            array, index = (
                context.make_array(kinds[0])(context, builder, values[0]),
                cgutils.unpack_tuple(builder, values[1]),
            )
            room = builder.sub(builder.extract_value(array.shape, len(index) - 1), index[-1])
            operands = [cgutils.get_item_pointer(context, builder, kinds[0], array, index), room]
            kinds, values = kinds[2:], values[2:]
        for kind, value in zip(kinds, values, strict=True):
            operands.append(
                value if kind == _TYPE else _spread(builder, context.cast(builder, value, kind, types.float64))
            )
        result = emit(builder, *operands)
        return context.get_dummy_value() if signature.return_type == types.none else result

    return lower


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _within(builder: Any, room: Any) -> Any:
    return builder.icmp_signed("<", _LONGS(list(range(LANES))), _spread(builder, room))


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda context: lambda a, b: _TYPE if _TYPE in (a, b) else None)
    # `contract` fuses multiply and add. Unlike the rest of fastmath it assumes nothing about the values.
    lower = _lowering(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Float), (types.Float, _LanesType)):
        lower_builtin(function, *kinds)(lower)


for _function, _instruction in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define_operator(_function, _instruction)


@_primitive(_TYPE, 1)
def full(builder: Any, value: Any) -> Any:
    return value


@_primitive(_TYPE, 2)
def load(builder: Any, pointer: Any, room: Any) -> Any:
    """`load(array, index)`, from a float array padded to whole lanes."""
    kind = ir.VectorType(pointer.type.pointee, LANES)
    return builder.fpext(builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1), _DOUBLES)


@_primitive(types.none, 3)
def store(builder: Any, pointer: Any, room: Any, value: Any) -> None:
    """`store(array, index, lanes)`, into a float array padded to whole lanes."""
    kind = ir.VectorType(pointer.type.pointee, LANES)
    builder.store(builder.fptrunc(value, kind), builder.bitcast(pointer, kind.as_pointer()), align=1)


@_primitive(_TYPE, 2)
def load_scores(builder: Any, pointer: Any, room: Any) -> Any:
    """Like `load`, without padding. Lanes past the end of the last axis are -inf."""
    kind = ir.VectorType(pointer.type.pointee, LANES)
    name = f"llvm.masked.load.v{LANES}{kind.element.intrinsic_name}.p0"
    values = _call(builder, name, kind, pointer, _INT(1), _within(builder, room), kind([-math.inf] * LANES))
    return builder.fpext(values, _DOUBLES)


@_primitive(types.none, 3)
def store_scores(builder: Any, pointer: Any, room: Any, value: Any) -> None:
    """Like `store`, without padding. Lanes past the end of the last axis are dropped."""
    kind = ir.VectorType(pointer.type.pointee, LANES)
    name = f"llvm.masked.store.v{LANES}{kind.element.intrinsic_name}.p0"
    _call(builder, name, ir.VoidType(), builder.fptrunc(value, kind), pointer, _INT(1), _within(builder, room))


@_primitive(_TYPE, 2)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """`b` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_primitive(types.boolean, 2)
def any_above(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.or.v{LANES}i1", ir.IntType(1), builder.fcmp_ordered(">", a, b))


@_primitive(types.boolean, 2)
def all_above(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.and.v{LANES}i1", ir.IntType(1), builder.fcmp_ordered(">", a, b))


@_primitive(types.float64, 1)
def sum_of(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fadd.v{LANES}f64", ir.DoubleType(), ir.DoubleType()(0), a)


@_primitive(types.float64, 1)
def max_of(builder: Any, a: Any) -> Any:
    """Skips NaN."""
    return _call(builder, f"llvm.vector.reduce.fmax.v{LANES}f64", ir.DoubleType(), a)


def _doubles(value: float) -> Any:
    return _DOUBLES([value] * LANES)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f64", _DOUBLES, a, b, c)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """Lowest power first. Pairing the terms (Estrin's scheme) keeps the chain of dependent steps short."""
    terms = [_doubles(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = [_multiply_add(builder, high, x, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = pairs + terms[2 * len(pairs) :], builder.fmul(x, x)
    return terms[0]


_MANTISSA_BITS = _LONGS([52] * LANES)
_LN2_HIGH = round(math.log(2) * 2**32) / 2**32  # so short that its multiples are exact
_LN2_LOW = math.log(2) - _LN2_HIGH + 2.3190468138462996e-17  # the last term is what math.log(2) rounds away


@_primitive(_TYPE, 1)
def exp(builder: Any, x: Any) -> Any:
    """For x below 709. With x = n log 2 + r, this is 2**n times a Taylor series in r."""
    rounder = _doubles(2.0**52 + 1023)  # adding this leaves n, biased like an exponent, in the lowest bits
    rounded = _multiply_add(builder, x, _doubles(1 / math.log(2)), rounder)
    n = builder.fsub(rounded, rounder)
    r = _multiply_add(builder, n, _doubles(-_LN2_LOW), _multiply_add(builder, n, _doubles(-_LN2_HIGH), x))
    power = builder.bitcast(builder.shl(builder.bitcast(rounded, _LONGS), _MANTISSA_BITS), _DOUBLES)
    result = builder.fmul(power, _polynomial(builder, r, [1 / math.factorial(term) for term in range(14)]))
    return builder.select(builder.fcmp_ordered("<", x, _doubles(EXP_FLOOR)), _doubles(0.0), result)


@_primitive(_TYPE, 1)
def log(builder: Any, x: Any) -> Any:
    """For 0, NaN and positive normal x. With x = 2**n m and m near 1, this is n log 2 + 2 atanh((m - 1) / (m + 1))."""
    bits = builder.bitcast(x, _LONGS)
    n = builder.ashr(builder.sub(bits, builder.bitcast(_doubles(math.sqrt(0.5)), _LONGS)), _MANTISSA_BITS)
    m = builder.bitcast(builder.sub(bits, builder.shl(n, _MANTISSA_BITS)), _DOUBLES)
    s = builder.fdiv(builder.fsub(m, _doubles(1.0)), builder.fadd(m, _doubles(1.0)))
    series = _polynomial(builder, builder.fmul(s, s), [2 / odd for odd in range(1, 21, 2)])
    whole = builder.sitofp(builder.trunc(n, ir.VectorType(_INT, LANES)), _DOUBLES)
    result = _multiply_add(builder, whole, _doubles(math.log(2)), builder.fmul(s, series))
    # Taking inf away turns 0 into -inf and leaves NaN as it is.
    return builder.select(builder.fcmp_ordered(">", x, _doubles(0.0)), result, builder.fsub(x, _doubles(math.inf)))
