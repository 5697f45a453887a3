import pytest

from archive_indexer.crawl import scope
from archive_indexer.crawl.scope import Scope
from archive_indexer.errors import UsageError
from archive_scanners.web.urls.normalise import normalise_url

SEEDS = ["http://a.test/"]


@pytest.mark.parametrize(
    "domain", ["uni.edu", "UNI.edu", ".uni.edu", "*.uni.edu", "uni.edu.", "https://uni.edu/"]
)
def test_a_domain_matches_whole_labels(domain):
    within = Scope(SEEDS, ["other.test", domain], True, None)
    hosts = ["uni.edu", "lab.uni.edu:81", "notuni.edu", "uni.edu.evil.test", "edu", "a.test"]
    assert [within.refusal(f"http://{host}/", 1) for host in hosts] == [None] * 2 + [scope.OTHER_DOMAIN] * 4


@pytest.mark.parametrize(
    ("domain", "host"),
    [("BÜCHER.test", "www.bücher.test"), ("edu", "a.edu"), ("127.0.0.1", "127.0.0.1:81"), ("[::1]", "[::1]")],
)
def test_other_spellings_of_a_domain(domain, host):
    assert Scope([], [domain], False, None).refusal(normalise_url(f"http://{host}"), 1) is None


@pytest.mark.parametrize("domain", ["", ".", "a.edu/b", "a.edu,b.edu", "a b", "a.edu:81", "me@a.edu", "a.*"])
def test_what_is_no_domain_is_refused(domain):
    with pytest.raises(UsageError, match="--domain"):
        Scope(SEEDS, [domain], False, None)


def test_only_a_topic_leaves_the_seeds_hosts():
    assert Scope(SEEDS, [], False, None).refusal("https://a.test/b", 1) is None
    assert Scope(SEEDS, [], False, None).refusal("http://www.a.test/", 1) == scope.OTHER_HOST
    assert Scope(SEEDS, [], True, None).refusal("http://b.test/", 1) is None


def test_depth():
    assert [Scope(SEEDS, [], False, 0).refusal(SEEDS[0], depth) for depth in (0, 1)] == [None, scope.TOO_DEEP]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("a" * 2048, scope.TOO_LONG),
        ("/".join(map(str, range(30))), scope.TOO_LONG),
        ("a/b/" * 4, scope.REPEATED_SEGMENTS),
        ("/" * 4, scope.REPEATED_SEGMENTS),
        ("2001/01/01/01/", None),
        ("?" + "&".join(f"p{n}=1" for n in range(13)), scope.MANY_PARAMETERS),
        ("?a=1&a=1&a=1&a=1", scope.MANY_PARAMETERS),
        ("?a=1&a=2&a=3&a=4", None),
        ("photo.JPG?size=2", scope.NOT_A_PAGE),
        ("source.tar.gz", scope.NOT_A_PAGE),
        ("view?file=a.png", None),
        ("a.zip/", None),
        ("wiki/Node.js", None),
    ],
)
def test_the_form_of_a_url_counts_unless_it_is_a_seed(path, reason):
    url = SEEDS[0] + path
    assert Scope(SEEDS, [], False, None).refusal(url, 1) == reason
    assert Scope([url], [], False, None).refusal(url, 0) is None
