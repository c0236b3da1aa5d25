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
# An unsigned index spares the test for one that counts from the end.
index: Any = np.uint64

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLAGS = ir.VectorType(ir.IntType(1), WORD)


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
        pointer = _lanes_at(context, builder, codes, array, offset)
        above_low = builder.sub(builder.load(pointer, align=4), repeated(builder, low))
        inside = builder.icmp_unsigned("<", above_low, repeated(builder, builder.sub(high, low)))
        return builder.bitcast(inside, _INT64)

    return types.int64(codes, types.int64, types.int32, types.int32), emit


@intrinsic
def bit_of_each(_: Any, codes: Any, start: Any, bit: Any) -> Any:
    """Bit i says whether `codes.flat[start + i]` has that bit set. `codes` is contiguous int32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset, bit = arguments
        lanes = builder.load(_lanes_at(context, builder, codes, array, offset), align=4)
        masked = builder.and_(lanes, repeated(builder, builder.shl(_INT32(1), bit)))
        return builder.bitcast(builder.icmp_unsigned("!=", masked, lanes.type(None)), _INT64)

    return types.int64(codes, types.int64, types.int32), emit


@intrinsic
def add_where(_: Any, sums: Any, start: Any, word: Any, value: Any) -> Any:
    """Add `value` to `sums.flat[start + i]` for each set bit i. `sums` is contiguous."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset, word, value = arguments
        pointer = _lanes_at(context, builder, sums, array, offset)
        before = builder.load(pointer, align=1)
        add = builder.fadd if isinstance(sums.dtype, types.Float) else builder.add
        after = add(before, repeated(builder, value))
        builder.store(
            builder.select(builder.bitcast(word, _FLAGS), after, before), pointer, align=1
        )
        return context.get_dummy_value()

    return types.void(sums, types.int64, types.int64, sums.dtype), emit


def _lanes_at(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    lane = context.get_data_type(kind.dtype)
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(lane, WORD).as_pointer())


def repeated(builder: Any, value: Any, lanes: int = WORD) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, lanes), None))


def words_for(rows: int) -> int:
    return -(-rows // WORD)
