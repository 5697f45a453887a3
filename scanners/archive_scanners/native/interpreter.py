"""Runs a routine in Python as its machine code would run, for debuggers and for comparing the two.

Plain Python differs in three ways: its integers do not wrap, its indices may be negative, and it
refuses to store a value that is too wide for an item.
"""

import ast
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, get_origin

import numpy as np

from archive_scanners.native import language


class Span:
    def __init__(self, buffer: Any, item_size: int) -> None:
        if memoryview(buffer).itemsize != item_size:
            raise TypeError(f"A span of {item_size}-byte items is needed")
        self.items = np.frombuffer(buffer, language.ITEM_TYPES[item_size]).data
        self._mask = (1 << 8 * item_size) - 1
        self._bias = 0 if item_size == 1 else 1 << 8 * item_size - 1

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> int:
        if index < 0:
            raise IndexError(f"The index {index} is negative")
        return self.items[index]

    def __setitem__(self, index: int, value: int) -> None:
        if index < 0:
            raise IndexError(f"The index {index} is negative")
        self.items[index] = (value + self._bias & self._mask) - self._bias

    def __contains__(self, value: int) -> bool:
        return value in self.items

    def __repr__(self) -> str:
        shown = self.items[:200]
        return f"Span({bytes(shown) if shown.itemsize == 1 else shown.tolist()!r}, {len(self)} items)"

    def checked(self, start: int, end: int) -> memoryview:
        if not 0 <= start <= end <= len(self):
            raise IndexError(f"{start}:{end} is outside a span of {len(self)} items")
        return self.items


def _part(span: Span, start: int, end: int) -> Span:
    return Span(language.part(span.checked(start, end), start, end), span.items.itemsize)


def _find_byte(text: Span, byte: int, start: int, end: int) -> int:
    return language.find_byte(text.checked(start, end), byte & 0xFF, start, end)


def _copy(out: Span, at: int, text: Span, start: int, end: int) -> int:
    return language.copy(out.checked(at, at + end - start), at, text.checked(start, end), start, end)


def _bits_within(text: Span, at: int, low: int, high: int) -> int:
    return language.bits_within(text.checked(at, at + language.VECTOR), at, low, high)


_OPERATIONS: dict[Any, Any] = {
    language.part: _part,
    language.find_byte: _find_byte,
    language.copy: _copy,
    language.bits_within: _bits_within,
}


def interpret(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a routine, or a kernel's `function`, with buffers for its spans."""
    *kinds, _ = function.__annotations__.values()
    return _interpreted(function)(*(_argument(*each) for each in zip(kinds, arguments, strict=True)))


def _argument(kind: Any, value: Any) -> Any:
    if get_origin(kind) is Annotated:
        return Span(value, kind.__metadata__[0])
    if hasattr(kind, "_fields"):
        return kind(*map(_argument, kind.__annotations__.values(), value))
    return int(value)


@cache
def _interpreted(function: Callable[..., Any]) -> Any:
    rewriter = _Rewriter()
    tree = ast.fix_missing_locations(rewriter.visit(ast.parse(language.source_of(function))))
    ast.increment_lineno(tree, function.__code__.co_firstlineno - 1)
    scope = language.scope_of(function, _value) | rewriter.literals
    exec(compile(tree, function.__code__.co_filename, "exec"), scope)
    return scope[function.__name__]


def _value(value: Any) -> Any:
    if isinstance(value, bytes):
        return Span(value, 1)
    if isinstance(value, language.Table):
        return Span(value.items, value.item_size)
    return _interpreted(value) if language.is_routine(value) else _OPERATIONS.get(value, value)


class _Rewriter(ast.NodeTransformer):
    """Makes arithmetic wrap at 64 bits and bytes literals spans. Lines keep their numbers."""

    def __init__(self) -> None:
        self.literals: dict[str, Span] = {}

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.decorator_list, node.returns = [], None
        for argument in node.args.args:
            argument.annotation = None
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if not isinstance(node.value, bytes):
            return node
        name = f"_literal_{len(self.literals)}"
        self.literals[name] = Span(node.value, 1)
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.LShift):
            return node
        raised = ast.BinOp(node, ast.Add(), ast.Constant(2**63))
        wrapped = ast.BinOp(raised, ast.BitAnd(), ast.Constant(2**64 - 1))
        return ast.copy_location(ast.BinOp(wrapped, ast.Sub(), ast.Constant(2**63)), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)  # The span wraps what is stored.
        value = ast.copy_location(ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value), node)
        return ast.copy_location(ast.Assign([node.target], self.visit(value)), node)
