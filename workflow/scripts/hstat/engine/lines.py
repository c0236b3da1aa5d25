"""A cache line of a bitset, 512 rows, as one value in a kernel. It takes `&`, `|`, `^` and `~`.

A loop over lines needs no second loop for the rest, so it is also quick on a short bitset.
LLVM uses the widest vectors that the processor has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types

from hstat.engine.bits import intrinsic, repeated

LINE = 8  # words

_WORDS = ir.VectorType(ir.IntType(64), LINE)


class _LineType(types.Type):
    def __init__(self) -> None:
        super().__init__("Line")


_line = _LineType()


@extending.register_model(_LineType)
class _LineModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORDS)


def _define(operation: Any, instruction: str, *operands: Any) -> None:
    def result(*given: Any) -> Any:
        return _line if given == operands else None

    typer = (lambda a: result(a)) if len(operands) == 1 else (lambda a, b: result(a, b))
    extending.type_callable(operation)(lambda _: typer)
    extending.lower_builtin(operation, *operands)(
        lambda context, builder, signature, lines: getattr(builder, instruction)(*lines)
    )


_define(operator.and_, "and_", _line, _line)
_define(operator.or_, "or_", _line, _line)
_define(operator.xor, "xor", _line, _line)
_define(operator.invert, "not_", _line)


@intrinsic
def load(_: Any, bitsets: Any, number: Any, word: Any) -> Any:
    """The line that starts at `bitsets[number, word]`. `bitsets` is contiguous int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, bitsets, *arguments), align=8)

    return _line(bitsets, types.int64, types.int64), emit


@intrinsic
def store(_: Any, bitsets: Any, number: Any, word: Any, line: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, bitsets, *arguments[:3]), align=8)
        return context.get_dummy_value()

    return types.void(bitsets, types.int64, types.int64, _line), emit


@intrinsic
def filled(_: Any, bit: Any) -> Any:
    """All ones or all zeros."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeated(builder, builder.sext(arguments[0], _WORDS.element), LINE)

    return _line(types.boolean), emit


@intrinsic
def occupied(_: Any, line: Any) -> Any:
    """Bit i says whether word i has a bit set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        by_word = builder.icmp_unsigned("!=", arguments[0], _WORDS(None))
        return builder.zext(builder.bitcast(by_word, ir.IntType(LINE)), _WORDS.element)

    return types.int64(_line), emit


@intrinsic
def add_bits(_: Any, counts: Any, line: Any) -> Any:
    """Add to each word of `counts` the number of bits set in that word of `line`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _call(builder, "ctpop", _WORDS, arguments[1]))

    return _line(_line, _line), emit


@intrinsic
def total(_: Any, counts: Any) -> Any:
    """The sum of the words."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.add", _WORDS.element, arguments[0])

    return types.int64(_line), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, number: Any, word: Any) -> Any:
    bitsets = context.make_array(kind)(context, builder, array)
    first = builder.mul(number, builder.extract_value(bitsets.shape, 1))
    address = builder.gep(bitsets.data, [builder.add(first, word)])
    return builder.bitcast(address, _WORDS.as_pointer())


def _call(builder: Any, name: str, result: Any, line: Any) -> Any:
    signature = ir.FunctionType(result, [_WORDS])
    function = builder.module.declare_intrinsic(f"llvm.{name}.v{LINE}i64", fnty=signature)
    return builder.call(function, [line])
