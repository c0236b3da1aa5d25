"""Operations on 64 rows at a time, one bit a row. LLVM turns them into vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

WORD = 64

# Their callers pass no typing context, so their Python signatures say nothing to a type checker.
intrinsic: Any = extending.intrinsic
# A narrow or literal integer as an argument would make numba compile the callee a second time.
widen: Any = np.int64

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLAGS = ir.VectorType(ir.IntType(1), WORD)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@intrinsic
def within(_: Any, codes: Any, start: Any, low: Any, high: Any) -> Any:
    """Bit i says whether `low <= codes.flat[start + i] < high`. `codes` is contiguous int32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset, low, high = arguments
        pointer = _lanes_at(context, builder, codes, array, offset, _INT32)
        above_low = builder.sub(builder.load(pointer, align=4), _repeat(builder, low))
        inside = builder.icmp_unsigned("<", above_low, _repeat(builder, builder.sub(high, low)))
        return builder.bitcast(inside, _INT64)

    return types.int64(codes, types.int64, types.int32, types.int32), emit


@intrinsic
def add_where(_: Any, sums: Any, start: Any, word: Any, value: Any) -> Any:
    """Add `value` to `sums.flat[start + i]` for each set bit i. `sums` is contiguous float64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset, word, value = arguments
        pointer = _lanes_at(context, builder, sums, array, offset, ir.DoubleType())
        before = builder.load(pointer, align=8)
        after = builder.fadd(before, _repeat(builder, value))
        builder.store(
            builder.select(builder.bitcast(word, _FLAGS), after, before), pointer, align=8
        )
        return context.get_dummy_value()

    return types.void(sums, types.int64, types.int64, types.float64), emit


def _lanes_at(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lane: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(lane, WORD).as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WORD), None)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, WORD), None))


def words_for(rows: int) -> int:
    return -(-rows // WORD)
