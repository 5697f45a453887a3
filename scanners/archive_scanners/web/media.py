"""The choices of `--media`, apart from their readers, whose imports only a worker needs."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class Medium(NamedTuple):
    noun: str
    #: The library that reads it, which the extra of the medium's name brings.
    library: str | None = None
    #: What its reader's own process adds to a worker's memory.
    memory_bytes: int = 0


#: The types of document that are read only when `--media` names them.
MEDIA = {"pdf": Medium("PDF", "pypdfium2", 200 * 10**6), "text": Medium("plain text file")}
#: With a medium's name, it counts the documents that were not asked for.
UNASKED = "web_unasked_"


def unasked_documents(counts: Mapping[str, int]) -> dict[str, int]:
    return {name: counts[UNASKED + name] for name in MEDIA if counts.get(UNASKED + name)}


def how_to_read(unasked: Mapping[str, int], chosen: Collection[str] = ()) -> str:
    found = " and ".join(f"{n:,} {MEDIA[name].noun}{'s' * (n != 1)}" for name, n in unasked.items())
    extras = "".join(f", which needs the extra archive-indexer[{n}]" for n in unasked if MEDIA[n].library)
    flag = ",".join(name for name in MEDIA if name in unasked or name in chosen)
    them = "it" if sum(unasked.values()) == 1 else "them"
    return f"Passed over {found}. To read {them}, scan with --media {flag}{extras}."
