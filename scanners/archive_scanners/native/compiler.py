"""Compiles kernels to object code: `python -m archive_scanners.native.compiler MODULE:NAME...`.

It teaches Numba the span: an address and a size, with every access checked. Numba's own arrays are
seven words wide, allow negative indices and give items of mixed integer types. Spans compile faster,
pass in registers, and always read as 64-bit integers.
"""

import gc
import importlib
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import FunctionType
from typing import Annotated, Any, get_args, get_origin

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.core.imputils import lower_constant
from numba.cpython import numbers
from numba.extending import lower_builtin, models, register_model, type_callable, typeof_impl

from archive_scanners.native import language
from archive_scanners.native.kernels import ENTRY_SYMBOL, RESULT_MARK, TABLE_SYMBOL, Kernel, target_machine
from archive_scanners.native.language import TABLE_HEADER_BYTES, Table

WORD = ir.IntType(64)
SCALARS = {int: types.int64, bool: types.boolean, None: types.none}
#: All that machine code may call. Numba's own helpers are absent from the processes that load it.
CALLABLE = ("llvm.", "memchr", "memcmp", "bcmp", "memcpy", "memmove", "memset")


class OutsideSubset(Exception):
    """The argument says where and how."""


def main(*names: str) -> None:
    gc.disable()  # Numba makes millions of objects, and this process is short-lived.
    # Numba tells the optimiser that signed integers never overflow, but our hashes do so on purpose.
    # In some versions the module only forwards to another, so the change goes through one of its functions.
    numbers.int_add_impl.__globals__["_int_arith_flags"] = lambda _: []
    for name in names:
        module, _, attribute = name.partition(":")
        kernel = getattr(importlib.import_module(module), attribute)
        try:
            code = _object_code(kernel)
        except OutsideSubset as error:
            sys.exit(f"The kernel {name} cannot be compiled. {error}")
        except RecursionError:
            sys.exit(f"The kernel {name} cannot be compiled. Two of its routines call each other.")
        sys.stdout.write(f"\n{RESULT_MARK} {kernel.file_name} {code.hex()}\n")
        sys.stdout.flush()


def _object_code(kernel: Kernel) -> bytes:
    (result,) = _compiled(kernel.function).overloads.values()
    module = llvm.parse_assembly(result.library.get_llvm_str())
    exported = {_symbol(each): TABLE_SYMBOL.format(at) for at, each in enumerate(kernel.program.tables)}
    exported[result.fndesc.mangled_name] = ENTRY_SYMBOL
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name in exported:
            symbol.name = exported[symbol.name]
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    machine = target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.is_declaration and not symbol.name.startswith((*CALLABLE, *exported.values())):
            raise OutsideSubset(f"It needs {symbol.name}, so it uses something outside the subset.")
    return bytes(machine.emit_object(module))


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    """The routine as a Numba dispatcher with the one signature that its annotations give."""
    scope = language.scope_of(function, _native_value)
    code = function.__code__.replace(co_consts=tuple(map(_native_value, function.__code__.co_consts)))
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "no_rewrites": True}
    # Only beside its caller's constants does a test of many bytes become a few instructions.
    options["forceinline"] = "bits_within" in code.co_names
    dispatcher = numba.njit(FunctionType(code, scope), error_model="numpy", **options)
    scope[function.__name__] = dispatcher
    try:
        if len(function.__annotations__) != code.co_argcount + 1:
            raise OutsideSubset("Each argument and the result need a type.")
        *arguments, result = map(_numba_type, function.__annotations__.values())
        dispatcher.compile(result(*arguments))
    except (NumbaError, OutsideSubset) as error:
        place = f"{code.co_filename}:{code.co_firstlineno}"
        raise OutsideSubset(f"The fault is in {function.__name__}, at {place}:\n{error}") from None
    dispatcher.disable_compile()
    return dispatcher


def _numba_type(kind: Any) -> Any:
    if kind in SCALARS:
        return SCALARS[kind]
    if get_origin(kind) is Annotated:
        return SPANS[kind.__metadata__[0]]
    if get_origin(kind) is tuple:
        return types.Tuple([_numba_type(member) for member in get_args(kind)])
    if hasattr(kind, "_fields"):
        return types.BaseTuple.from_types([_numba_type(each) for each in kind.__annotations__.values()], kind)
    raise OutsideSubset(f"{kind} is no type of the subset.")


def _native_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return _Literal(value)
    return _compiled(value) if language.is_routine(value) else value


class Span(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"span({item})")


SPANS = {size: Span(numba.from_dtype(item)) for size, item in language.ITEM_TYPES.items()}


@dataclass(frozen=True, eq=False)
class _Literal:
    data: bytes


typeof_impl.register(_Literal)(lambda value, _: SPANS[1])
typeof_impl.register(Table)(lambda value, _: SPANS[value.item_size])


@register_model(Span)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: Span) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.item)), ("size", types.int64)])


def _symbol(table: Table) -> str:
    return f"table_at_{id(table)}"


def _constant(context: Any, builder: Any, span: Span, value: _Literal | Table) -> Any:
    module = builder.module
    if isinstance(value, Table):
        stored = module.globals.get(_symbol(value))
        if stored is None:
            stored = ir.GlobalVariable(module, ir.ArrayType(WORD, 0), _symbol(value))
            stored.global_constant, stored.align = True, 8
            # Numba links each routine, though it never runs here.
            llvm.add_symbol(_symbol(value), value.address)
        size = builder.load(builder.gep(stored, [WORD(0), WORD(0)]))
        items = builder.gep(stored, [WORD(0), WORD(TABLE_HEADER_BYTES // 8)])
    else:
        data = cgutils.make_bytearray(value.data)
        items = cgutils.global_constant(module, module.get_unique_name("literal"), data)
        size = WORD(len(value.data))
    address = builder.bitcast(items, context.get_value_type(types.CPointer(span.item)))
    return cgutils.make_anonymous_struct(builder, [address, size])


lower_constant(Span)(_constant)


@dataclass
class _Emitter:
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


def _operation(target: Any, typer: Callable[..., Any], *kinds: Any) -> Callable[[Callable[..., Any]], None]:
    """Registers how to type and emit `target`. Its integer arguments arrive as 64-bit words."""

    def register(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            words = [
                value if isinstance(kind, Span) else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(_Emitter(context, builder, signature.args[0]), *words)

        type_callable(target)(lambda _: typer)
        lower_builtin(target, Span, *kinds)(lower)

    return register


def _on_span(span: Any, result: Any) -> Any:
    return result if isinstance(span, Span) else None


INT = types.Integer


@_operation(len, lambda span: _on_span(span, types.int64))
def _length(emit: _Emitter, span: Any) -> Any:
    return emit.builder.extract_value(span, 1)


@_operation(operator.getitem, lambda span, index: _on_span(span, types.int64), INT)
def _get(emit: _Emitter, span: Any, index: Any) -> Any:
    return emit.context.cast(
        emit.builder, emit.builder.load(emit.item(span, index)), emit.span.item, types.int64
    )


@_operation(operator.setitem, lambda span, index, value: _on_span(span, types.none), INT, types.Any)
def _set(emit: _Emitter, span: Any, index: Any, value: Any) -> Any:
    emit.builder.store(
        emit.context.cast(emit.builder, value, types.int64, emit.span.item), emit.item(span, index)
    )
    return emit.context.get_dummy_value()


@_operation(operator.contains, lambda span, value: _on_span(span, types.boolean), INT)
def _contains(emit: _Emitter, span: Any, value: Any) -> Any:
    # A plain loop, which the optimiser turns into a bit test for a bytes literal.
    builder = emit.builder
    found = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with cgutils.for_range(builder, builder.extract_value(span, 1)) as loop:
        item = builder.load(builder.gep(builder.extract_value(span, 0), [loop.index]))
        same = builder.icmp_signed("==", emit.context.cast(builder, item, emit.span.item, types.int64), value)
        builder.store(builder.or_(builder.load(found), same), found)
    return builder.load(found)


@_operation(language.part, lambda span, start, end: span, INT, INT)
def _part(emit: _Emitter, span: Any, start: Any, end: Any) -> Any:
    return cgutils.make_anonymous_struct(emit.builder, emit.range(span, start, end))


@_operation(language.find_byte, lambda text, byte, start, end: types.int64, INT, INT, INT)
def _find_byte(emit: _Emitter, text: Any, byte: Any, start: Any, end: Any) -> Any:
    builder = emit.builder
    address, size = emit.range(text, start, end)
    signature = ir.FunctionType(address.type, [address.type, cgutils.int32_t, WORD])
    memchr = cgutils.get_or_insert_function(builder.module, signature, "memchr")
    found = builder.call(memchr, [address, builder.trunc(byte, cgutils.int32_t), size])
    distance = builder.sub(builder.ptrtoint(found, WORD), builder.ptrtoint(address, WORD))
    return builder.select(cgutils.is_null(builder, found), end, builder.add(start, distance))


@_operation(language.copy, lambda out, at, text, start, end: types.int64, INT, Span, INT, INT)
def _copy(emit: _Emitter, out: Any, at: Any, text: Any, start: Any, end: Any) -> Any:
    source, size = emit.range(text, start, end)
    after = emit.builder.add(at, size)
    cgutils.raw_memmove(emit.builder, emit.range(out, at, after)[0], source, size, 1)
    return after


@_operation(language.bits_within, lambda text, at, low, high: types.int64, INT, INT, INT)
def _bits_within(emit: _Emitter, text: Any, at: Any, low: Any, high: Any) -> Any:
    builder, vector = emit.builder, ir.VectorType(ir.IntType(8), language.VECTOR)

    def spread(value: Any) -> Any:
        first = builder.insert_element(vector(None), builder.trunc(value, vector.element), WORD(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))

    address, _ = emit.range(text, at, builder.add(at, WORD(vector.count)))
    above = builder.sub(builder.load(builder.bitcast(address, vector.as_pointer()), align=1), spread(low))
    within = builder.icmp_unsigned("<=", above, spread(builder.sub(high, low)))
    return builder.zext(builder.bitcast(within, ir.IntType(vector.count)), WORD)


type_callable(language.lowest_bit)(lambda _: lambda bits: types.int64)


@lower_builtin(language.lowest_bit, INT)  # type: ignore[untyped-decorator]
def _lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(context.cast(builder, values[0], signature.args[0], types.int64), cgutils.false_bit)


if __name__ == "__main__":
    main(*sys.argv[1:])
