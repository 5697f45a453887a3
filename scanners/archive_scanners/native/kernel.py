"""Marks functions for compiling, and calls their machine code."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast, get_origin

import numpy as np

from archive_scanners.native import objects

Function = TypeVar("Function", bound=Callable[..., Any])
ENTRY_SYMBOL = "kernel_entry"

_kernels: list["Kernel"] = []
_loading = threading.Lock()


def routine(function: Function) -> Function:
    """Lets kernels call this function. It stays ordinary Python, so tests can call it too."""
    function.is_routine = True  # type: ignore[attr-defined]
    return function


@dataclass(frozen=True)
class Table:
    build: Callable[[], Any]


def table(build: Callable[[], Any]) -> memoryview:
    """A constant span for routines. `build` gives a NumPy array, and runs only while compiling."""
    return cast(memoryview, Table(build))


class Kernel:
    """A routine that Python calls. It takes buffers for its spans, and returns an integer."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = function
        self.name = f"{function.__module__}:{function.__name__}"
        self._code: Any = None

    @cached_property
    def file_name(self) -> str:
        return objects.file_name(self.function)

    @cached_property
    def _kinds(self) -> list[Any]:
        return [kind for name, kind in self.function.__annotations__.items() if name != "return"]

    def __call__(self, *arguments: Any) -> int:
        result, error = ctypes.c_int64(), ctypes.c_void_p()
        words = [word for pair in zip(self._kinds, arguments, strict=True) for word in _words(*pair)]
        if (self._code or self._load())(ctypes.byref(result), ctypes.byref(error), *words):
            raise IndexError(f"{self.name} went outside one of its spans")
        return result.value

    def _load(self) -> Any:
        with _loading:
            if self._code is None:
                if objects.read(self.file_name) is None:
                    compile_missing()
                self._engine, address = objects.load(self.file_name, ENTRY_SYMBOL)
                self._code = ctypes.CFUNCTYPE(ctypes.c_int32)(address)
        return self._code


def kernel(function: Callable[..., int]) -> Kernel:
    _kernels.append(Kernel(function))
    return _kernels[-1]


def missing_kernels() -> list[Kernel]:
    """The kernels of the modules imported so far that have no machine code yet."""
    return [each for each in _kernels if objects.read(each.file_name) is None]


def compile_missing() -> None:
    with objects.compiling() as folder:
        # Looked for under the lock, as another process may have just compiled them.
        if names := [each.name for each in missing_kernels()]:
            objects.run_compiler(names, folder)


def _words(kind: Any, value: Any) -> Iterator[ctypes.c_int64]:
    """A value as Numba's calling convention passes it: flattened, with a span as address and size."""
    if kind is int:
        yield ctypes.c_int64(value)
    elif get_origin(kind) is None:
        for field, member in zip(kind.__annotations__.values(), value, strict=True):
            yield from _words(field, member)
    else:
        view = memoryview(value)
        if view.itemsize != kind.__metadata__[0]:
            raise TypeError(f"a span of {kind.__metadata__[0]}-byte items was given {view.format!r} items")
        yield ctypes.c_int64(np.frombuffer(view, np.uint8).__array_interface__["data"][0])
        yield ctypes.c_int64(view.nbytes // view.itemsize)
