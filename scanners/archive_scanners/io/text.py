"""Turns the bytes of people's files into text. `find_encoding` is the one place that names an encoding."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from archive_scanners.errors import BadInput, Damage
from archive_scanners.io import read_all

#: Always candidates. Each further code page makes short files likelier to be misread: Crêt as Cręt.
COMMON_CODE_PAGES = ("cp1252", "cp1251")
ENCODING_REMEDY = "Save it as UTF-8, or name its encoding with --freq-encoding."

#: The names that `find_encoding` gives to text with a byte order mark.
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_UNICODE = ("ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", *_MARKED)
#: What Windows saves in, for the languages that the common code pages do not serve.
_LANGUAGES = {
    "cp1250": "bs cs hr hu pl ro sh sk sl sq",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he yi",
    "cp1256": "ar fa ur",
    "cp1257": "et lt ltg lv sgs",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "cp950": "zh",
    "gb18030": "zh",
}
_SAMPLE_BYTES, _SAMPLE_WORDS = 4096, 200
#: A word from its first byte beyond ASCII. An East Asian character may end in any byte from @ on.
_WORD_END = re.compile(rb"[\x80-\xff][@-\xff]*")
_WORD_START = re.compile(rb"[A-Za-z]*\Z")
_ASCII = bytes(range(128))
#: A byte order mark, or a control character that text does not have.
_UNUSUAL = re.compile(rb"\A\xef\xbb\xbf|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
#: Coclé passes for Cyrillic without a common Western word beside it, and Café does with a space after it.
_BETWEEN_WORDS = b"\tdes"
#: Workbooks, Parquet, RTF and PDF.
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"{\\rtf", b"%PDF")


def find_encoding(data: bytes, code_pages: Sequence[str] = ()) -> str:
    """A form of Unicode or one of `code_pages`, for a file or its start. UTF-8 if it is none of them."""
    sample = _sample(data)
    # Nearly every file is plainly one of these two, and chardet takes a tenth of a second to load.
    if sample and not _UNUSUAL.search(sample) and sample.decode(errors="ignore").encode() == sample:
        return "ascii" if sample.isascii() else "utf-8"
    import chardet

    candidates = [*_UNICODE, *code_pages]
    found = chardet.detect(sample, include_encodings=candidates, no_match_encoding=None, compat_names=False)
    return found["encoding"] or "utf-8"


def _sample(data: bytes) -> bytes:
    """The words beyond ASCII. chardet's models are of prose, and a table's other rows would outweigh them."""
    ends = list(islice(_WORD_END.finditer(data), _SAMPLE_WORDS))
    # Zeros tell by their places, which must stay as they are.
    if not ends or b"\0" in data[:_SAMPLE_BYTES]:
        return data[:_SAMPLE_BYTES]
    # The half with most such bytes tells most, and leaves out a stray byte that would speak for a whole file.
    weights = [len(end[0].translate(None, _ASCII)) for end in ends]
    least, words = sorted(weights)[len(weights) // 2], []
    for end, weight in zip(ends, weights, strict=True):
        if end.start() == 0:  # It may be a byte order mark.
            words.append(end[0])
        elif weight >= least:
            words.append(b" " + _WORD_START.findall(data[max(end.start() - 32, 0) : end.start()])[0] + end[0])
    # Data may be cut within a character, and then nothing can follow.
    return _BETWEEN_WORDS.join(words if ends[-1].end() == len(data) else [*words, b""])[:_SAMPLE_BYTES]


def code_pages_for(languages: Iterable[str]) -> tuple[str, ...]:
    """The candidates for a file that names the pages of wikis in these languages."""
    codes = {language.partition("-")[0] for language in languages}
    return (*COMMON_CODE_PAGES, *(page for page, users in _LANGUAGES.items() if codes & {*users.split()}))


def chosen_encoding(path: Path, wanted: str, found: str) -> str:
    """The user's choice. It holds for many files, so each one's byte order and its mark still count."""
    try:
        "".encode(wanted)
        name = codecs.lookup(wanted).name
    except (LookupError, ValueError):
        remedy = "Give --freq-encoding a name such as utf-8, utf-16 or windows-1251."
        raise BadInput(path, f"the encoding {wanted!r} is unknown", remedy) from None
    if found in _MARKED or (name in _MARKED and found.startswith(name)):
        return found
    return f"{name}-le" if name in ("utf-16", "utf-32") else name


def decode(data: bytes, code_pages: Sequence[str] = (), errors: str = "strict") -> str:
    """The text of a whole file, with every kind of line end as a newline."""
    text = data.decode(find_encoding(data, code_pages), errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_stream(
    pieces: Iterable[bytes | Damage],
    path: Path,
    encoding: str | None,
    code_pages: Sequence[str],
    errors: str = "strict",
) -> Iterator[str | Damage]:
    """The text of a large file, with every kind of line end as a newline.

    Without an `encoding`, the file starts in ASCII, and the first piece beyond that names it.
    """
    pieces = iter(pieces)
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    if encoding is None:
        for piece in pieces:
            if isinstance(piece, bytes) and not piece.isascii():
                # The piece may end within its first such character.
                ahead = [piece, *islice(pieces, 1)]
                encoding = find_encoding(b"".join(p for p in ahead if isinstance(p, bytes)), code_pages)
                pieces = chain(ahead, pieces)
                break
            yield piece if isinstance(piece, Damage) else line_ends.decode(piece.decode("ascii"))
    decoder = codecs.getincrementaldecoder(encoding or "ascii")(errors)
    try:
        for piece in pieces:
            if isinstance(piece, Damage):
                yield piece
            else:
                # Byte order marks also turn up in the middle of files that were joined.
                yield line_ends.decode(decoder.decode(piece).replace("\ufeff", ""))
        yield line_ends.decode(decoder.decode(b"", final=True), final=True)
    except UnicodeError as error:
        raise BadInput(path, _fault(error, encoding), ENCODING_REMEDY) from None


def read_text(path: Path, code_pages: Sequence[str], max_bytes: int, form: str, if_large: str) -> str:
    """The text of a list, which may be compressed or come through a pipe. The last two are remedies."""
    try:
        data = _content(path, max_bytes + 1)
    except (OSError, BadInput) as error:
        cause = error.cause if isinstance(error, BadInput) else error.strerror
        raise BadInput(path, f"it cannot be read ({cause})", "Check the file and its path.") from None
    if len(data) > max_bytes:
        raise BadInput(path, f"it is larger than {max_bytes >> 20} MiB", if_large)
    try:
        if data.startswith(_DOCUMENTS) or "\0" in (text := decode(data, code_pages)):
            raise BadInput(path, "it is not a text file", form)
    except UnicodeDecodeError as error:
        raise BadInput(path, _fault(error, error.encoding), "Save it as UTF-8.") from None
    return text.replace("\ufeff", "").rstrip("\x1a")


def _fault(error: UnicodeError, encoding: str | None) -> str:
    cause = f"it is cut, damaged or not all in {encoding}"
    if not isinstance(error, UnicodeDecodeError):
        return f"{cause} ({error})"
    start = max(error.start - 32, 0) // 4 * 4
    near = error.object[start : error.end + 8].decode(encoding or "ascii", "replace")
    return f"{cause} ({error.reason}, near {near!r})"


def _content(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        # A workbook is no zip to look into.
        if file.peek(8).startswith(_DOCUMENTS):
            return file.read(8)
        if not path.is_file():
            import tempfile

            # A pipe can be read only once, and containers are read by position.
            with tempfile.NamedTemporaryFile() as copy:
                copy.write(file.read(limit))
                copy.flush()
                return _content(Path(copy.name), limit)
    data = bytearray()
    for piece in read_all(path):
        data += piece
        if len(data) >= limit:
            break
    return bytes(data)
