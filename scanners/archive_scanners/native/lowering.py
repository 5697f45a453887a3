"""Teaches Numba the span: an address and a size, with every access checked.

Numba's own arrays are seven words wide, allow negative indices and give items of mixed integer
types. Spans compile faster, pass in registers, and always read as 64-bit integers.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import lower_builtin, models, register_model, type_callable, typeof_impl

from archive_scanners.native import spans

WORD = ir.IntType(64)


class Span(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"span({item})")


SPANS = {1: Span(types.uint8), 4: Span(types.int32), 8: Span(types.int64)}


@dataclass(frozen=True, eq=False)
class Constant:
    array: Any


@register_model(Span)
class SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: Span) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.item)), ("size", types.int64)])


def _constant(context: Any, builder: Any, span: Span, value: Constant) -> Any:
    data = cgutils.make_bytearray(value.array.tobytes())
    stored = cgutils.global_constant(builder.module, builder.module.get_unique_name("table"), data)
    stored.align = 8
    address = builder.bitcast(stored, context.get_value_type(types.CPointer(span.item)))
    return cgutils.make_anonymous_struct(builder, [address, WORD(len(value.array))])


typeof_impl.register(Constant)(lambda value, _: SPANS[value.array.itemsize])
lower_constant(Span)(_constant)


@dataclass
class Emitter:
    """Writes the instructions of one operation on a span."""

    context: Any
    builder: Any
    span: Span

    def require(self, low: Any, relation: str, high: Any) -> None:
        # Unsigned, so that a negative index fails too.
        with cgutils.if_unlikely(
            self.builder, self.builder.not_(self.builder.icmp_unsigned(relation, low, high))
        ):
            self.context.call_conv.return_exc(self.builder)

    def item(self, span: Any, index: Any) -> Any:
        self.require(index, "<", self.builder.extract_value(span, 1))
        return self.builder.gep(self.builder.extract_value(span, 0), [index], inbounds=True)

    def range(self, span: Any, start: Any, end: Any) -> tuple[Any, Any]:
        self.require(end, "<=", self.builder.extract_value(span, 1))
        self.require(start, "<=", end)
        return self.builder.gep(self.builder.extract_value(span, 0), [start]), self.builder.sub(end, start)


def operation(target: Any, typer: Callable[..., Any], *kinds: Any) -> Callable[[Callable[..., Any]], None]:
    """Registers how to type and emit `target`. Its integer arguments arrive as 64-bit words."""

    def register(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            words = [
                value if isinstance(kind, Span) else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(Emitter(context, builder, signature.args[0]), *words)

        type_callable(target)(lambda _: typer)
        lower_builtin(target, Span, *kinds)(lower)

    return register


def _on_span(span: Any, result: Any) -> Any:
    return result if isinstance(span, Span) else None


INT = types.Integer


@operation(len, lambda span: _on_span(span, types.int64))
def _length(emit: Emitter, span: Any) -> Any:
    return emit.builder.extract_value(span, 1)


@operation(operator.getitem, lambda span, index: _on_span(span, types.int64), INT)
def _get(emit: Emitter, span: Any, index: Any) -> Any:
    return emit.context.cast(
        emit.builder, emit.builder.load(emit.item(span, index)), emit.span.item, types.int64
    )


@operation(operator.setitem, lambda span, index, value: _on_span(span, types.none), INT, types.Any)
def _set(emit: Emitter, span: Any, index: Any, value: Any) -> Any:
    emit.builder.store(
        emit.context.cast(emit.builder, value, types.int64, emit.span.item), emit.item(span, index)
    )
    return emit.context.get_dummy_value()


@operation(operator.contains, lambda span, value: _on_span(span, types.boolean), INT)
def _contains(emit: Emitter, span: Any, value: Any) -> Any:
    # A plain loop, which the optimiser turns into a bit test for a bytes literal.
    builder = emit.builder
    found = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with cgutils.for_range(builder, builder.extract_value(span, 1)) as loop:
        item = builder.load(builder.gep(builder.extract_value(span, 0), [loop.index]))
        same = builder.icmp_signed("==", emit.context.cast(builder, item, emit.span.item, types.int64), value)
        builder.store(builder.or_(builder.load(found), same), found)
    return builder.load(found)


@operation(spans.part, lambda span, start, end: span, INT, INT)
def _part(emit: Emitter, span: Any, start: Any, end: Any) -> Any:
    return cgutils.make_anonymous_struct(emit.builder, emit.range(span, start, end))


@operation(spans.find_byte, lambda text, byte, start, end: types.int64, INT, INT, INT)
def _find_byte(emit: Emitter, text: Any, byte: Any, start: Any, end: Any) -> Any:
    builder = emit.builder
    address, size = emit.range(text, start, end)
    signature = ir.FunctionType(address.type, [address.type, cgutils.int32_t, WORD])
    memchr = cgutils.get_or_insert_function(builder.module, signature, "memchr")
    found = builder.call(memchr, [address, builder.trunc(byte, cgutils.int32_t), size])
    distance = builder.sub(builder.ptrtoint(found, WORD), builder.ptrtoint(address, WORD))
    return builder.select(cgutils.is_null(builder, found), end, builder.add(start, distance))


@operation(spans.copy, lambda out, at, text, start, end: types.int64, INT, Span, INT, INT)
def _copy(emit: Emitter, out: Any, at: Any, text: Any, start: Any, end: Any) -> Any:
    source, size = emit.range(text, start, end)
    after = emit.builder.add(at, size)
    cgutils.raw_memmove(emit.builder, emit.range(out, at, after)[0], source, size, 1)
    return after
