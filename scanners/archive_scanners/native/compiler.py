"""Compiles kernels to object code: `python -m archive_scanners.native.compiler FOLDER MODULE:NAME...`."""

import gc
import importlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, get_args, get_origin

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types

from archive_scanners.native import objects
from archive_scanners.native.kernel import ENTRY_SYMBOL, Table
from archive_scanners.native.lowering import SPANS, Constant

SCALARS = {int: types.int64, bool: types.boolean, None: types.none}


def numba_type(kind: Any) -> Any:
    if kind in SCALARS:
        return SCALARS[kind]
    if get_origin(kind) is tuple:
        return types.Tuple([numba_type(member) for member in get_args(kind)])
    if get_origin(kind) is None:
        return types.BaseTuple.from_types(
            [numba_type(field) for field in kind.__annotations__.values()], kind
        )
    return SPANS[kind.__metadata__[0]]


def native_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return Constant(np.frombuffer(value, np.uint8))
    if isinstance(value, Table):
        return built(value)
    return compiled(value) if hasattr(value, "is_routine") else value


@cache
def built(table: Table) -> Constant:
    return Constant(np.ascontiguousarray(table.build()).ravel())


def native_globals(function: Callable[..., Any]) -> dict[str, Any]:
    scope: dict[str, Any] = {"__name__": function.__module__}
    for path, value in objects.globals_used(function).items():
        alias, _, name = path.rpartition(".")
        if isinstance(value, ModuleType):
            scope[path] = stand_in(value)
        elif value is not function:
            (vars(scope[alias]) if alias else scope)[name] = native_value(value)
    return scope


@cache
def stand_in(module: ModuleType) -> ModuleType:
    """Holds the compiled forms of a module's members."""
    return ModuleType(module.__name__)


@cache
def compiled(function: Callable[..., Any]) -> Any:
    """The function as a Numba dispatcher with the one signature that its annotations give."""
    scope = native_globals(function)
    code = function.__code__.replace(co_consts=tuple(map(native_value, function.__code__.co_consts)))
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "no_rewrites": True}
    dispatcher = numba.njit(FunctionType(code, scope), error_model="numpy", **options)
    scope[function.__name__] = dispatcher
    *arguments, result = map(numba_type, function.__annotations__.values())
    dispatcher.compile(result(*arguments))
    dispatcher.disable_compile()
    return dispatcher


def object_code(function: Callable[..., int]) -> bytes:
    (result,) = compiled(function).overloads.values()
    module = llvm.parse_assembly(result.library.get_llvm_str())
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name == result.fndesc.mangled_name:
            symbol.name = ENTRY_SYMBOL
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    machine = objects.target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def main(folder: str, *names: str) -> None:
    gc.disable()  # Numba makes millions of objects, and this process is short-lived.
    for name in names:
        module, _, attribute = name.partition(":")
        kernel = getattr(importlib.import_module(module), attribute)
        objects.write(Path(folder) / kernel.file_name, object_code(kernel.function))


if __name__ == "__main__":
    main(*sys.argv[1:])
