from itertools import combinations

from archive_scanners.native.columns import from_list
from archive_scanners.web.urls.escapes import may_have_twins, plain_spelling
from archive_scanners.web.urls.keys import url_keys
from archive_scanners.web.urls.normalise import normalise_url


def test_a_scan_finds_the_twins_that_a_crawl_does():
    signs = [form for code in range(33, 127) for form in (chr(code), f"%{code:02X}")]
    urls = sorted(
        {normalise_url(f"http://a.test:81/{start}{sign}") for start in ("a", "(?a") for sign in signs}
    )
    keys = dict(zip(urls, url_keys(from_list([url.encode() for url in urls])).twin.tolist(), strict=True))
    assert [bool(key) for key in keys.values()] == list(map(may_have_twins, urls))
    pairs = list(combinations(urls, 2))
    twins = [(one, other) for one, other in pairs if plain_spelling(one) == plain_spelling(other)]
    assert [(one, other) for one, other in pairs if keys[one] and keys[one] == keys[other]] == twins
    assert ("http://a.test:81/a%28", "http://a.test:81/a(") in twins
