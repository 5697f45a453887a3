"""A ZIM file that was split for a small disk or a FAT card, into `.zimaa`, `.zimab` and so on."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import accumulate, product, takewhile
from pathlib import Path
from string import ascii_lowercase

from archive_scanners.errors import BadInput, Companion
from archive_scanners.io.stored import StoredFile, open_stored

_SUFFIXES = [f".zim{first}{second}" for first, second in product(ascii_lowercase, repeat=2)]

#: Of each part after the first, its size and what else changes when it is rewritten.
PartStates = tuple[tuple[int, int, int], ...]


def refuse_needless_part(path: Path) -> None:
    """The first part stands for them all, unless they have been joined."""
    if not re.fullmatch(r"\.zim[a-z]{2}", path.suffix):
        return
    cause = "it is one part of a split ZIM file"
    first, joined = path.with_suffix(_SUFFIXES[0]), path.with_suffix(".zim")
    if joined.exists():
        raise Companion(path, cause, f"Give {joined.name}, which is whole.")
    if not first.exists():
        raise BadInput(path, f"{cause}, whose first part is missing", f"Put {first.name} beside it.")
    if path != first:
        raise Companion(path, f"{cause}, and is read with {first.name}", "Give that part.")


def later_parts(path: Path) -> list[Path]:
    """Up to the first that is missing."""
    names = map(path.with_suffix, _SUFFIXES[1:]) if path.suffix == _SUFFIXES[0] else ()
    return list(takewhile(Path.exists, names))


def missing_part(path: Path) -> str | None:
    """The name that follows the last part that is there. None for a file that is not split."""
    following = _SUFFIXES[len(later_parts(path)) + 1 :] if path.suffix == _SUFFIXES[0] else []
    return path.with_suffix(following[0]).name if following else None


def part_states(path: Path) -> PartStates:
    found = (part.stat() for part in later_parts(path))
    return tuple((each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found)


@contextmanager
def open_parts(path: Path) -> Iterator[StoredFile]:
    """A file with any later parts, as one."""
    # `closing` keeps the block's errors from `open_stored`, which would take a full disk for a bad input.
    with closing(ExitStack()) as stack:
        parts = [stack.enter_context(open_stored(part)) for part in (path, *later_parts(path))]
        yield _Joined(parts) if parts[1:] else parts[0]


class _Joined(StoredFile):
    def __init__(self, parts: Sequence[StoredFile]) -> None:
        self.path, self._parts = parts[0].path, parts
        *self._starts, self.size = accumulate((part.size for part in parts), initial=0)

    def read(self, offset: int, size: int) -> bytes:
        pieces, end = [], min(offset + size, self.size)
        while offset < end:
            number = bisect_right(self._starts, offset) - 1
            pieces.append(self._parts[number].read(offset - self._starts[number], end - offset))
            offset += len(pieces[-1])
        return b"".join(pieces)
