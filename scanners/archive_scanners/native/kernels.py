"""Kernels as Python sees them: finding them, having them compiled, loading and calling them."""

import ctypes
import hashlib
import os
import platform
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from functools import cache as memoised
from functools import cached_property
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from types import FunctionType
from typing import IO, Any, TypeVar, cast, get_origin

from pyarrow import py_buffer

from archive_scanners import compile_progress
from archive_scanners.installation import PACKAGES, package_files
from archive_scanners.native import cache
from archive_scanners.native.language import Function, Program, routine

ENTRY_SYMBOL, TABLE_SYMBOL = "kernel_entry", "kernel_table_{}"
#: Starts each line on which a compiler gives the name of a file and its machine code.
RESULT_MARK = "object-code"
INTERPRET_VARIABLE = "ARCHIVE_INDEXER_INTERPRET"
#: Each takes some 300 MB.
MOST_COMPILERS = 2

# Not the versions of Numba and LLVM: object code needs neither once it is made, and means the same.
_COMPILER = (
    f"{sys.platform} {platform.machine()}".encode()
    + Path(__file__).with_name("compiler.py").read_bytes()
    + Path(__file__).with_name("language.py").read_bytes()
)
#: Those of the project that were imported so far.
_kernels: dict[str, "Kernel"] = {}
#: Machine code by the name of its file. Forked workers inherit it, also where no folder can be written.
_object_code: dict[str, bytes] = {}
_loading = threading.Lock()


_Result, _BYTE = ctypes.c_int64 * 2, ctypes.c_char
Record = TypeVar("Record", bound=tuple[Any, ...])


class KernelError(RuntimeError):
    """A kernel could not be compiled or loaded. No input and no index is to blame."""


class Kernel:
    """A routine that Python calls. It takes buffers for its spans, and returns an integer."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = routine(function)
        self.name = f"{function.__module__}:{function.__name__}"
        self._code: Any = None

    @cached_property
    def program(self) -> Program:
        return Program(self.function)

    @cached_property
    def file_name(self) -> str:
        """Changes with anything that decides what the machine code does."""
        digest = hashlib.sha256(_COMPILER + self.program.description.encode())
        return f"{self.function.__name__}.{digest.hexdigest()[:20]}.o"

    @property
    def is_compiled(self) -> bool:
        if self.file_name not in _object_code and (code := cache.read(self.file_name)):
            _object_code[self.file_name] = code
        return self.file_name in _object_code

    @cached_property
    def _arguments(self) -> list[tuple[Any, list[int]]]:
        """The type of each, and the item size of each span in it, with 0 for an integer."""
        kinds = [kind for name, kind in self.function.__annotations__.items() if name != "return"]
        return [(kind, _sizes_in(kind)) for kind in kinds]

    def __call__(self, *arguments: Any) -> int:
        if self._code is None and os.environ.get(INTERPRET_VARIABLE):
            from archive_scanners.native.interpreter import interpret

            return int(interpret(self.function, *arguments))
        # Numba's calling convention: places for the result and an error, then a span as address and size.
        result = _Result()
        words = [address := ctypes.addressof(result), address + 8]
        for (kind, sizes), value in zip(self._arguments, arguments, strict=True):
            if kind is int:
                words.append(int(value))
            elif len(sizes) == 1 and not isinstance(value, tuple):
                words += _span(value, sizes[0], self.name)
            elif getattr(value, "pinned_as", None) is kind:
                words += value.pinned_words
            else:
                words += _words(sizes, value, self.name)
        if (self._code or self._load())(*words):
            raise IndexError(f"{self.name} went outside one of its spans")
        return int(result[0])

    def _load(self) -> Any:
        with _loading:
            if self._code is None:
                try:
                    if not self.is_compiled:
                        compile_missing(compile_progress.new_watcher(), [self, *_kernels.values()])
                    address = self._link()
                except OSError as error:  # Callers would take it for one of the file that they are reading.
                    raise KernelError(f"The kernel {self.name} could not be loaded: {error}") from error
                words = 2 + sum(2 if size else 1 for _, sizes in self._arguments for size in sizes)
                # As pointers, which ctypes makes from any 64-bit number in half the time.
                self._code = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * words)(address)
        return self._code

    def _link(self) -> int:
        import llvmlite.binding as llvm

        # The code lives for as long as its engine does.
        self._engine = llvm.create_mcjit_compiler(empty := llvm.parse_assembly(""), target_machine())
        self._engine.remove_module(empty)  # Compiling even that would triple the time to link.
        for number, table in enumerate(self.program.tables):
            llvm.add_symbol(TABLE_SYMBOL.format(number), table.address)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code[self.file_name]))
        self._engine.finalize_object()
        return int(self._engine.get_function_address(ENTRY_SYMBOL))


def kernel(function: Callable[..., int]) -> Kernel:
    made = Kernel(function)
    if function.__module__.partition(".")[0] in PACKAGES:
        _kernels[made.name] = made
    return made


def retyped(function: Function, **kinds: Any) -> Function:
    """The same routine for other types of some arguments, since each is compiled for one signature."""
    same = FunctionType(function.__code__, function.__globals__)
    same.__annotations__ = function.__annotations__ | kinds
    return routine(cast(Function, same))


def all_kernels() -> list[Kernel]:
    """Every kernel of the project. Imports the modules that have one."""
    for package in PACKAGES:
        for name, path in package_files(package):
            if name.endswith(".py") and re.search(rb"(?m)^@[\w.]*kernel\b", Path(path).read_bytes()):
                import_module(f"{package}.{name[:-3].replace(os.sep, '.')}".removesuffix(".__init__"))
    return [_kernels[name] for name in sorted(_kernels)]


def compile_missing(
    watcher: compile_progress.Watcher | None, kernels: Iterable[Kernel] | None = None
) -> None:
    """Readies the tables and the machine code of some kernels, or of all that were imported so far."""
    if os.environ.get(INTERPRET_VARIABLE):
        return
    wanted = dict.fromkeys(_kernels.values() if kernels is None else kernels)
    if not (missing := [each for each in wanted if not each.is_compiled]):
        return
    are_kept = []
    stage = watcher.stage("Compiling inner loops", len(missing)) if watcher else nullcontext(lambda _: None)
    with stage as advance:

        def report() -> None:
            advance(sum(each.is_compiled for each in missing))

        def keep(name: str, code: bytes) -> None:
            _object_code[name] = code
            are_kept.append(cache.write(name, code))
            report()

        with cache.turn_to_compile(while_waiting=report):
            report()
            _run_compilers([each.name for each in missing if not each.is_compiled], keep)
    if not all(each.is_compiled for each in missing):
        raise KernelError("The program's files have changed since it started. Start it again.")
    if watcher and not all(are_kept):
        watcher.warn(
            "No folder for compiled code can be written, so every run compiles it again. "
            f"Name one in {cache.FOLDER_VARIABLE}."
        )


def load_compiled() -> None:
    """Links the kernels that `compile_missing` has readied, so that forked processes need not each do so."""
    for each in _kernels.values():
        if each.is_compiled and not os.environ.get(INTERPRET_VARIABLE):
            each._load()


def _run_compilers(names: list[str], keep: Callable[[str, bytes], None]) -> None:
    # Each routine is optimised once, as part of its kernel, rather than by Numba at every level of calls.
    settings = {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "0", "NUMBA_COLOR_SCHEME": "no_color"}
    settings["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    count = min(os.cpu_count() or 1, MOST_COMPILERS, len(names))
    lines: SimpleQueue[tuple[int, str]] = SimpleQueue()
    processes, said = [], [""] * count
    with ExitStack() as stack:
        for number in range(count):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "archive_scanners.native.compiler", *names[number::count]],
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            processes.append(stack.enter_context(process))
            reader = threading.Thread(target=_pass_lines, args=(process.stdout, number, lines), daemon=True)
            reader.start()
            stack.callback(reader.join)
            stack.callback(process.kill)
        while count:
            number, line = lines.get()
            if result := re.fullmatch(rf"{RESULT_MARK} (\S+) (\w+)\n", line):
                keep(result[1], bytes.fromhex(result[2]))
            elif line:
                said[number] += line
            elif status := processes[number].wait():
                raise KernelError(said[number].strip() or f"The compiler of kernels ended with {status}.")
            else:
                count -= 1


def _pass_lines(stream: IO[str], number: int, lines: SimpleQueue[tuple[int, str]]) -> None:
    for line in stream:
        lines.put((number, line))
    lines.put((number, ""))


def target_machine() -> Any:
    """A generic processor, since a wheel or a cluster's cache serves many machines."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=2, codemodel="jitdefault", jit=True)


def pinned(record: Record) -> Record:
    """The same named tuple, with the addresses of its spans looked up once for all the calls that take it."""
    kind = type(record)
    same = _with_attributes(kind)(*record)
    same.pinned_as, same.pinned_words = kind, _words(_sizes_in(kind), record, kind.__name__)
    return same  # type: ignore[no-any-return]


@memoised
def _with_attributes(kind: type) -> Any:
    return type(kind.__name__, (kind,), {})


def _words(sizes: list[int], argument: Any, taker: str) -> list[int]:
    words: list[int] = []
    for size, value in zip(sizes, flattened(argument, []), strict=True):
        words += _span(value, size, taker) if size else (int(value),)
    return words


def _span(value: Any, item_size: int, taker: str) -> tuple[int, int]:
    view = memoryview(value)
    if view.itemsize != item_size or not view.c_contiguous:
        raise TypeError(f"{taker} needs a span of contiguous {item_size}-byte items")
    if not view.nbytes:
        return 0, 0
    # ctypes is the quicker way to an address, but takes only writable memory.
    address = py_buffer(view).address if view.readonly else ctypes.addressof(_BYTE.from_buffer(view))
    return address, view.nbytes // item_size


@memoised
def _sizes_in(kind: Any) -> list[int]:
    return list(_item_sizes([kind]))


def _item_sizes(kinds: Iterable[Any]) -> Iterator[int]:
    for kind in kinds:
        if kind is int:
            yield 0
        elif get_origin(kind) is None:
            yield from _item_sizes(kind.__annotations__.values())
        else:
            yield kind.__metadata__[0]


def flattened(values: tuple[Any, ...], into: list[Any]) -> list[Any]:
    for value in values:
        if isinstance(value, tuple):
            flattened(value, into)
        else:
            into.append(value)
    return into
