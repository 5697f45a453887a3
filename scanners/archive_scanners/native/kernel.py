"""Marks functions for compiling, and calls their machine code."""

import ctypes
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast, get_origin

from pyarrow import py_buffer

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
    def _item_sizes(self) -> list[int]:
        """Of each span among the flattened arguments, with 0 for an integer."""
        return list(
            _item_sizes(kind for name, kind in self.function.__annotations__.items() if name != "return")
        )

    def __call__(self, *arguments: Any) -> int:
        # Numba's calling convention: places for the result and an error, then a span as address and size.
        result, words = (ctypes.c_int64 * 2)(), []
        for size, value in zip(self._item_sizes, _flattened(arguments, []), strict=True):
            if not size:
                words.append(int(value))
            elif (view := memoryview(value)).itemsize == size and view.c_contiguous:
                words += (py_buffer(view).address, view.nbytes // size)
            else:
                raise TypeError(f"{self.name} needs a span of contiguous {size}-byte items")
        if (self._code or self._load())(ctypes.addressof(result), ctypes.addressof(result) + 8, *words):
            raise IndexError(f"{self.name} went outside one of its spans")
        return int(result[0])

    def _load(self) -> Any:
        with _loading:
            if self._code is None:
                if objects.read(self.file_name) is None:
                    compile_missing()
                self._engine, address = objects.load(self.file_name, ENTRY_SYMBOL)
                words = 2 + sum(2 if size else 1 for size in self._item_sizes)
                self._code = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * words)(address)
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


def _item_sizes(kinds: Iterable[Any]) -> Iterator[int]:
    for kind in kinds:
        if kind is int:
            yield 0
        elif get_origin(kind) is None:
            yield from _item_sizes(kind.__annotations__.values())
        else:
            yield kind.__metadata__[0]


def _flattened(values: tuple[Any, ...], into: list[Any]) -> list[Any]:
    for value in values:
        if isinstance(value, tuple):
            _flattened(value, into)
        else:
            into.append(value)
    return into
