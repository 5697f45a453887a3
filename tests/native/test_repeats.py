import numpy as np
import pytest

from archive_scanners.native.repeats import first_rows, is_first


@pytest.mark.parametrize("count", [0, 1, 2, 64, 5000])
def test_each_key_finds_the_first_row_that_has_it(count):
    random = np.random.default_rng(count)
    keys = random.integers(-(2**63), 2**63 - 1, 700)[random.integers(0, 700, count)] * (count != 2)
    firsts = {}
    expected = [firsts.setdefault(key, row) for row, key in enumerate(keys.tolist())]
    assert first_rows(keys).tolist() == expected
    assert np.flatnonzero(is_first(keys)).tolist() == list(firsts.values())
