"""The cache of compiled kernels."""

import fcntl
import hashlib
import os
import platform
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite

HERE = Path(__file__).parent
CHECKSUM_BYTES = 32
#: Each takes some 300 MB.
MOST_COMPILERS = 2


def file_name(function: Callable[..., Any]) -> str:
    """A name that changes with anything that the function's machine code depends on."""
    files = {HERE / "compiler.py", HERE / "lowering.py"}
    constants = []
    seen, waiting = {function}, [function]
    while waiting:
        current = waiting.pop()
        files.add(Path(current.__code__.co_filename))
        for name, value in globals_used(current).items():
            if isinstance(value, int | bytes | tuple):
                constants.append((name, value))
            elif hasattr(value, "build"):
                files.add(Path(value.build.__code__.co_filename))
            elif hasattr(value, "_fields"):
                constants.append((name, value._fields))
            elif hasattr(value, "is_routine") and value not in seen:
                seen.add(value)
                waiting.append(value)
        constants.append(
            ("", tuple(getattr(kind, "_fields", ()) for kind in current.__annotations__.values()))
        )
    system = (sys.platform, platform.machine(), llvmlite.__version__, unicodedata.unidata_version)
    digest = hashlib.sha256(repr((sorted(map(_file_digest, files)), constants, system)).encode())
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{digest.hexdigest()[:20]}.o"


def globals_used(function: Callable[..., Any]) -> dict[str, Any]:
    """The globals that a function names, with what it takes from a module as `module.name`."""
    names = function.__code__.co_names
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for alias, module in list(used.items()):
        if isinstance(module, ModuleType):
            used |= {f"{alias}.{name}": vars(module)[name] for name in names if name in vars(module)}
    return used


@cache
def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _folders() -> Iterator[Path]:
    """Where object code may live, best first. The later ones serve read-only installations."""
    if chosen := os.environ.get("ARCHIVE_INDEXER_KERNELS"):
        yield Path(chosen)
        return
    yield HERE / "__pycache__"
    yield Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "archive-indexer"
    shared = Path(tempfile.gettempdir()) / f"archive-indexer-{os.getuid()}"
    with suppress(OSError):
        shared.mkdir(mode=0o700, exist_ok=True)
        # Code is run from this folder, so it must not be one that another user made.
        if shared.lstat().st_uid == os.getuid():
            yield shared


def read(name: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            if hashlib.sha256(stored[CHECKSUM_BYTES:]).digest() == stored[:CHECKSUM_BYTES]:
                return stored[CHECKSUM_BYTES:]
    return None


def write(path: Path, code: bytes) -> None:
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.write_bytes(hashlib.sha256(code).digest() + code)
    draft.replace(path)


@contextmanager
def compiling() -> Iterator[Path]:
    """The first writable folder, locked so that processes which start together compile once."""
    for folder in _folders():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = (folder / "kernels.lock").open("w")
        except OSError:
            continue
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder
        return
    raise PermissionError("No folder for compiled code is writable. Name one in ARCHIVE_INDEXER_KERNELS.")


def run_compiler(kernels: list[str], folder: Path) -> None:
    # Each routine is optimised once, as part of its kernel, rather than by Numba at every level of calls.
    settings = {
        "NUMBA_OPT": "0",
        "NUMBA_DISABLE_JIT": "0",
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
    }
    command = [sys.executable, "-P", "-m", "archive_scanners.native.compiler", str(folder)]
    processes = min(os.cpu_count() or 1, MOST_COMPILERS, len(kernels))

    def compile_share(first: int) -> subprocess.CompletedProcess[str]:
        share = kernels[first::processes]
        return subprocess.run([*command, *share], env=os.environ | settings, capture_output=True, text=True)

    with ThreadPoolExecutor(processes) as pool:
        for done in pool.map(compile_share, range(processes)):
            if done.returncode:
                raise RuntimeError(f"The kernels could not be compiled:\n{done.stderr[-4000:]}")


def load(name: str, symbol: str) -> tuple[object, int]:
    """The address of `symbol`, with the engine that must be kept for as long as it is used."""
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(read(name)))
    engine.finalize_object()
    return engine, engine.get_function_address(symbol)


def target_machine() -> Any:
    """A generic processor, since the machines of a cluster may share the cache."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=2, codemodel="jitdefault", jit=True)
