import random
import subprocess
import sys

import numpy as np
import pytest

from archive_scanners.mediawiki.titles import write_urls
from archive_scanners.native import chars
from archive_scanners.native.columns import from_list, new_strings
from archive_scanners.native.entities import read_numeric


def test_a_write_past_a_span_raises_and_touches_nothing_beyond():
    memory = np.zeros(16, np.uint8)
    out = new_strings(1, 0)._replace(data=memory[:4].data)
    with pytest.raises(IndexError, match="write_urls"):
        write_urls(from_list([b"abcdefgh"]), b"", out)
    assert memory.tobytes() == b"abcd" + bytes(12)


def test_a_span_of_the_wrong_item_size_is_refused():
    with pytest.raises(TypeError, match="8-byte"):
        write_urls(from_list([b"a"]), b"", new_strings(1, 9)._replace(offsets=np.zeros(2, np.int32)))


def test_calling_a_kernel_does_not_import_numba():
    script = (
        "import sys; from archive_scanners.mediawiki.titles import page_urls;"
        "from archive_scanners.native.columns import from_list;"
        "print(page_urls(from_list([b'a b']), '/').row(0), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "b'/a_b' False\n"


def test_searches_of_many_bytes_at_once_find_the_first_match_at_any_distance_from_the_end():
    rng = random.Random(1)
    for _ in range(500):
        text = bytes(rng.choices(b"\0ab/\x7f\x80\xff.", [1, 1, 1, 3, 1, 1, 1, 60], k=rng.randrange(130)))
        start, end = sorted(rng.choices(range(len(text) + 1), k=2))
        members = bytes(rng.sample(b"\0ab/\x7f\x80\xff", rng.randrange(4)))
        first = next((at for at in range(start, len(text)) if text[at] in members), len(text))
        assert chars.skip_to(text, start, chars.byte_set(members)) == first
        word = rng.choice([b"a", b"//", b"/./", b"..a.."])
        assert chars.find(text, word, start, end) == text.find(word, start, end) % (end + 1)


@pytest.mark.parametrize("character", "aé€😀")
def test_utf8_round_trip(character):
    out = memoryview(bytearray(4))
    size = chars.put_code(out, 0, ord(character))
    assert bytes(out[:size]) == character.encode()
    assert chars.read_code(out, 0) == (ord(character), size)


@pytest.mark.parametrize(
    ("text", "code"),
    [(b"&#65;", 65), (b"&#xE9;", 0xE9), (b"&#1;", 0xFFFD), (b"&#xD800;", 0xFFFD), (b"&#65", -1)],
)
def test_numeric_references(text, code):
    assert read_numeric(text, 0)[0] == code
