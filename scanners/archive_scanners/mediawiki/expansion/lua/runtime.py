"""One Lua state: its compiled modules, its shared data, and the only door between it and Python.

Only bytes, numbers, booleans and Lua's own values go through that door. Any other object, a `str` too,
would arrive in Lua as a handle on Python.
"""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter, thread_time
from typing import Any, NamedTuple

from lupa.lua51 import LuaMemoryError, LuaRuntime, lua_type

from archive_scanners.mediawiki.expansion.compiler import LONGEST_TEXT
from archive_scanners.mediawiki.expansion.frames import Budget
from archive_scanners.mediawiki.expansion.lua import services
from archive_scanners.mediawiki.expansion.lua.jobs import (
    BAD_ARGUMENTS,
    LONGEST_REQUEST,
    REQUESTS,
    Job,
    Kind,
    Refusal,
    Service,
)
from archive_scanners.mediawiki.expansion.lua.varargs import with_safe_varargs
from archive_scanners.mediawiki.expansion.placeholders import examined
from archive_scanners.mediawiki.expansion.wiki import MODULE, Reads, Title, Wiki

#: What one call may take in Lua, in the units of `Budget`: 200 million instructions.
CALL_UNITS = 3_000_000
#: In bytes: what running calls may hold, and the size of the heap from which caches are dropped.
MEMORY, CACHE = 64 << 20, 40 << 20
#: Allocations fail at HEAP, which stops what grows between two looks at the heap. No request is answered
#: beyond CROWDED, so that there is room for the answer.
HEAP, CROWDED = 256 << 20, 160 << 20
#: Calls and loads of data inside each other, and callbacks of gsub. The C stack must hold them.
DEEPEST_JOB, DEEPEST_CALLBACK = 20, 100
#: One instruction can join or compare megabytes, which no count sees. A job is stalled once it has taken
#: these CPU seconds more than this many times what its count stands for.
STALL_SECONDS, STALL_FACTOR = 3, 10
#: Loading costs each call a share of its price, whether or not a cache spares the work.
DATA_SHARE, PAGE_DATA_SHARE, SOURCE_BYTES_PER_UNIT = 1 / 32, 1 / 8, 1000
BYTES_PER_UNIT = 100

_FOLDER = Path(__file__).parent
_SCALARS = frozenset({type(None), bool, int, float})
#: Reading a member of an enum is slow.
_EXPANDING = Kind.EXPANDING


class _Module(NamedTuple):
    #: None if the source has an error.
    chunk: Any
    error: str
    units: int


class _Data(NamedTuple):
    outcome: str
    units: float
    #: The table, or the message of an error.
    value: Any
    reads: Reads
    #: The page on which it was loaded.
    page: Title

    def holds_on(self, page: Title) -> bool:
        if self.reads.title:
            return page == self.page
        return not self.reads.namespace or page.namespace == self.page.namespace


class Runtime:
    def __init__(self, wiki: Wiki, budget: Budget) -> None:
        self._wiki, self._budget = wiki, budget
        self.jobs: list[Job] = []
        #: A full heap or stack may have broken the sandbox's own state.
        self.is_spoilt = False
        self._modules: dict[int, _Module] = {}
        self._data: dict[tuple[int, bool], _Data] = {}
        #: Waits here while Lua unwinds, since it may not enter Lua.
        self._exception: BaseException | None = None
        self._requests: dict[bytes, tuple[Service, Kind]] = REQUESTS | {
            b"module": (self._require, Kind.TRUSTED),
            b"data": (self._load_data, Kind.TRUSTED),
        }
        self._lua: Any = LuaRuntime(
            encoding=None,
            register_eval=False,
            register_builtins=False,
            unpack_returned_tuples=True,
            attribute_filter=_no_attribute,
            max_memory=HEAP,
        )
        limits = {"units": CALL_UNITS, "callbacks": DEEPEST_CALLBACK}
        limits |= {"memory": MEMORY, "cache": CACHE, "crowded": CROWDED}
        start = (_FOLDER / "sandbox/start.lua").read_bytes()
        self._entries = dict(self._lua.execute(start, self._assist, self._answer, self._to_lua(limits)))

    def invoke(self, module: Title, function: str, job: Job) -> tuple[str, str]:
        """The outcome, which is "done", "error" or the bound that was passed, and the text or message."""
        compiled = self._compile(module)
        if compiled is None or compiled.chunk is None:
            return "error", compiled.error if compiled else "no such module"
        self._budget.spend(compiled.units)
        name, has_arguments = function.encode("utf-8", "replace"), bool(job.frames[0].values)
        outcome, units, value = self._run(job, b"invoke", compiled.chunk, name, has_arguments)
        # Where a runaway was stopped must not show in what its page has left.
        self._budget.spend((int(units) if outcome in ("done", "error") else CALL_UNITS) - job.billed)
        text = value.decode(errors="replace")
        return ("output", "") if len(text) > LONGEST_TEXT else (outcome, text)

    def release(self) -> None:
        """Frees most of the heap now. Python's collector does not know how large it is, and may take long."""
        self._assist(b"forget")
        self._lua.execute("collectgarbage()")

    def _run(self, job: Job, entry: bytes, *arguments: Any) -> tuple[str, float, Any]:
        if len(self.jobs) >= DEEPEST_JOB:
            return "depth", 0, b""
        self.jobs.append(job)
        job.started = thread_time()
        try:
            outcome, units, value = self._entries[entry](*arguments)
        except LuaMemoryError:
            outcome, units, value = b"memory", 0, b""
        finally:
            self.jobs.pop()
        self.is_spoilt |= outcome in (b"memory", b"depth")
        if self._exception:
            exception, self._exception = self._exception, None
            raise exception
        return outcome.decode(), units, value

    def _compile(self, title: Title) -> _Module | None:
        wiki = self._wiki
        if (module := self._modules.get(title.key)) is not None:
            wiki.reads.sources.add(title.key)
            return module
        source = wiki.source(title) if title.namespace == MODULE else None
        if source is None:
            return None
        if len(source) > LONGEST_TEXT:
            return _Module(None, "the module is too long", 0)
        code, name = self._to_lua(source), self._to_lua(wiki.prefixed(title))
        chunk, error = self._entries[b"compile"](code, name)
        if chunk is not None and (safe := with_safe_varargs(code)) is not code:
            chunk, error = self._entries[b"compile"](safe, name)
        units = len(source) // SOURCE_BYTES_PER_UNIT
        module = self._modules[title.key] = _Module(chunk, (error or b"").decode(errors="replace"), units)
        return module

    def _require(self, job: Job, name: str) -> tuple[Any, int] | None:
        job.units += services.TITLE_UNITS
        title = self._wiki.title(name)
        module = self._compile(title) if title else None
        if module and module.chunk is None:
            raise Refusal(module.error)
        return (module.chunk, module.units) if module else None

    def _load_data(self, job: Job, name: str, is_json: bool) -> tuple[str, float, Any]:
        job.units += services.TITLE_UNITS
        wiki = self._wiki
        title = wiki.title(name)
        if title is None:
            raise Refusal(f"module '{name}' not found")
        data = self._data.get((title.key, is_json))
        if data is None or not data.holds_on(wiki.page):
            started = thread_time()
            try:
                data = self._evaluate(job, title, is_json)
            finally:
                job.started += thread_time() - started
        wiki.note(data.reads)
        return data.outcome, data.units, data.value

    def _evaluate(self, caller: Job, title: Title, is_json: bool) -> _Data:
        wiki, name = self._wiki, self._wiki.prefixed(title)
        job = Job(caller.frames[0].child(title, {}), is_data=True)
        with wiki.recording() as reads:
            if is_json and (source := wiki.source(title)) is not None:
                outcome, units, value = self._run(job, b"decode", self._to_lua(source))
            elif not is_json and (module := self._require(job, name)):
                outcome, units, value = self._run(job, b"evaluate", module[0], self._to_lua(name))
            else:
                raise Refusal(f"module '{name}' not found")
        # What it got from a frame may differ from call to call, and what it may hold depends on its caller.
        caller.has_expanded |= job.has_expanded
        if job.has_expanded or outcome in ("memory", "depth"):
            return _Data(outcome, units, value, reads, wiki.page)
        units *= PAGE_DATA_SHARE if reads.title else DATA_SHARE
        data = _Data(outcome, units, value, reads, wiki.page)
        self._data[title.key, is_json] = data
        return data

    def _answer(self, request: bytes, *arguments: Any) -> tuple[Any, ...]:
        """A request of the `mw` library. Gives True, its cost and values; False and a message; or None."""
        job = self.jobs[-1]
        job.units = job.bytes = 0
        try:
            service, kind = self._requests[request]
            try:
                answer = _serve(job, service, kind, _from_lua(arguments, job))
            except Refusal as refusal:
                return False, job.units + job.bytes / BYTES_PER_UNIT, self._to_lua(str(refusal))
            if type(answer) is str:
                answer = examined(answer, job.frames[0])
                units = job.units + (job.bytes + len(answer)) / BYTES_PER_UNIT
                return True, units, answer.encode("utf-8", "replace")
            values = self._each_to_lua(answer if type(answer) is tuple else (answer,))
            return True, job.units + job.bytes / BYTES_PER_UNIT, *values
        except BaseException as exception:
            self._exception = exception
            return None, 0

    def _assist(self, request: bytes, argument: Any = None) -> bytes | int | None:
        """What the sandbox needs for itself. This is not counted, since it depends on caches."""
        try:
            match request:
                case b"sandbox" | b"library":
                    return (_FOLDER / request.decode() / f"{argument.decode()}.lua").read_bytes()
                case b"category":
                    return unicodedata.category(chr(argument)).encode()
                case b"is_utf8":
                    return bool(argument.decode(errors="ignore").encode() == argument)
                case b"is_stalled":
                    return bool(
                        thread_time() - self.jobs[-1].started > STALL_SECONDS + STALL_FACTOR * argument / 1e6
                    )
                case b"bill" if not (job := self.jobs[-1]).is_data:
                    units, job.billed = int(argument) - job.billed, int(argument)
                    self._budget.spend(units)
                case b"forget":
                    self._modules.clear()
                    self._data.clear()
            return True
        except BaseException as exception:
            self._exception = exception
            return None

    def _to_lua(self, value: Any) -> Any:
        return self._each_to_lua((value,))[0]

    def _each_to_lua(self, values: Iterable[Any]) -> list[Any]:
        converted: list[Any] = []
        for value in values:
            kind = type(value)
            if kind is str:
                value = value.encode("utf-8", "replace")
            elif kind is int:
                value = float(value)
            elif kind is dict:
                entries = zip(self._each_to_lua(value), self._each_to_lua(value.values()), strict=True)
                value = self._lua.table_from(dict(entries))
            elif kind is list:
                value = self._lua.table_from(self._each_to_lua(value))
            elif kind not in _SCALARS and kind is not bytes and not lua_type(value):
                raise TypeError(f"a {kind.__name__} may not enter Lua")
            converted.append(value)
        return converted


def _serve(job: Job, service: Service, kind: Kind, arguments: list[Any]) -> Any:
    if kind is _EXPANDING:
        arguments[0] = job.frames[arguments[0]]
        # This clock is much cheaper than that of the CPU, and errs only in the job's favour.
        job.has_expanded, started = True, perf_counter()
        try:
            return service(job, *arguments)
        finally:
            job.started += perf_counter() - started
    try:
        return service(job, *arguments)
    except BAD_ARGUMENTS as error:
        if kind is Kind.TRUSTED:
            raise
        raise Refusal(f"bad argument ({error})"[:200]) from None


def _from_lua(values: Iterable[Any], job: Job, in_list: bool = False) -> list[Any]:
    converted: list[Any] = []
    for value in values:
        if type(value) is bytes:
            job.bytes += len(value)
            if job.bytes > LONGEST_REQUEST:
                raise Refusal("the text is too long")
            value = value.decode("utf-8", "surrogateescape")
        elif type(value) not in _SCALARS:
            if lua_type(value) != "table" or in_list:
                raise Refusal("bad argument (text or a number expected)")
            # Unlike indexing, this runs no metamethod.
            items = list(value.items())
            entries = {key: each for key, each in items if type(key) is int}
            job.units += len(items)
            value = _from_lua(map(entries.get, sorted(entries)), job, True)
        converted.append(value)
    return converted


def _no_attribute(target: object, name: object, is_setting: bool) -> str:
    raise AttributeError("Python's objects have no attributes in Lua")
