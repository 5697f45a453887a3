"""The API gives what the commands print, and is as its description says."""

import pytest
from jsonschema import Draft202012Validator

import archive_indexer
from support import SAMPLES
from support.operating import command, frozen_copy
from support.serving import serving


def closed(schema):
    """Allows no field that is not described."""
    if not isinstance(schema, dict):
        return schema
    more = {"additionalProperties": False} if schema.get("type") in ("object", ["object", "null"]) else {}
    return {key: closed(value) for key, value in schema.items()} | more


def described(client, path, status=200, **parameters):
    """An answer, checked against the server's own description."""
    answer, document = client.get(path, **parameters), client.get("/openapi.json").json
    assert (answer.status, answer.headers.get_content_type()) == (status, "application/json"), answer.text
    response = document["paths"][path.partition("?")[0]]["get"]["responses"][str(status)]
    name = response["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
    Draft202012Validator(closed(document["components"]["schemas"][name])).validate(answer.json)
    return answer.json


@pytest.mark.parametrize(
    ("path", "parameters", "arguments"),
    [
        ("search", {"q": "forked tail"}, []),
        ("search", {"q": "bird", "n": 3, "offset": 2}, ["-n", 3, "--offset", 2]),
        ("search", {"q": "red kite", "all": "true", "explain": "1"}, ["--all", "--explain"]),
        ("search", {"q": "kestrell"}, []),
        ("search", {"q": "owls", "exact": "true"}, ["--exact"]),
        ("search", {"q": "voles", "category": "Owls"}, ["--category", "Owls"]),
        ("search", {"q": "owl", "host": "birds.example.org"}, []),
        ("suggest", {"q": "comm"}, ["--prefix"]),
    ],
)
def test_hits_are_those_of_the_command(birds, birds_index, path, parameters, arguments):
    printed = command("search", parameters["q"], *arguments, "-i", birds_index, "--json").json()
    assert printed
    generation = (birds_index / "current").resolve().name
    assert described(birds, f"/api/{path}", **parameters) == {"hits": printed, "generation": generation}


def test_a_page_is_that_of_the_command(birds, birds_index):
    [hit] = birds.get("/api/search", q="barn owl", n=1).json["hits"]
    for name in (hit["key"], hit["url"], "Glede"):
        printed = command("show", name, "--text", "--json", "-i", birds_index).json()
        assert described(birds, "/api/page", key=name) == printed


@pytest.mark.parametrize("key", ["No such page", "../../manifest.json", "' OR 1=1 --", "\0", "http://[", "%"])
def test_an_unknown_page_is_a_404(birds, key):
    assert key in described(birds, "/api/page", 404, key=key)["error"]


def test_health_gives_the_generation_and_its_age(birds, birds_index):
    health = described(birds, "/api/health")
    with archive_indexer.open_index(birds_index) as index:
        info = index.info()
    assert (health["ok"], health["generation"], health["problem"]) == (True, info.generation, None)
    assert health["pages"] == info.counts["pages"]
    assert 0 < health["age_seconds"] <= info.age_seconds


BAD = {
    "q": ["", "q=", "q=+", "q=a&q=b", "q=%ff", "q=%ed%a0%80", "q=" + "a" * 1001, "q=" + "%C3%A9" * 20_000],
    "n": [f"q=a&n={n}" for n in ("", "-1", "101", "1.5", "ten", "1_0", "%D9%A3", "9" * 5000, "1&n=1")],
    "offset": ["q=a&offset=-1", "q=a&offset=1001", "q=a&offset=1e3"],
    "category": ["q=a&category=", "q=a&category=%80", "q=a" + "&category=b" * 21],
    "category_depth": ["q=a&category_depth=1", "q=a&category=b&category_depth=11"],
    "keep_duplicates": ["q=a&keep_duplicates=perhaps"],
    "where": ["q=a&where=true"],
    "?": ["q=a&%ff=1"],
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_parameter_is_a_400_that_names_it(birds, name):
    for path in ("/api/search", "/api/suggest"):
        for query in BAD[name]:
            failure = described(birds, f"{path}?{query}", 400)
            assert failure["parameter"] == name
            assert f"parameter {name} " in failure["error"]


@pytest.mark.parametrize("query", ["", "key=", "key=a&key=b", "key=%c0", "key=" + "a" * 8193], ids=len)
def test_a_bad_key_is_a_400(birds, query):
    assert described(birds, f"/api/page?{query}", 400)["parameter"] == "key"


@pytest.mark.parametrize(
    "text", ["\0", '"', "-", "|", "*", "site:", "site:[", "'; --", "\u202e", "🦉" * 1000], ids=ascii
)
def test_odd_text_is_only_text(birds, text):
    for path in ("/api/search", "/api/suggest"):
        described(birds, path, q=text, n=100, offset=1000)
        assert described(birds, path, q="owl", host=text[:300])["hits"] == []
        answer = described(birds, path, q="owl", category=text[:500])
        assert answer["hits"] == []
        assert answer["warnings"]


def test_every_stated_limit_is_the_true_one(birds):
    operation = birds.get("/openapi.json").json["paths"]["/api/search"]["get"]
    limits = {each["name"]: each["schema"].get("maximum") for each in operation["parameters"]}
    assert limits["n"] == 100
    for name, most in limits.items():
        if most:
            described(birds, "/api/search", q="owl", category="Owls", **{name: most})
            described(birds, "/api/search", 400, q="owl", category="Owls", **{name: most + 1})


def test_an_index_without_text_gives_what_it_has(tmp_path):
    archive_indexer.scan(SAMPLES / "birds.xml.bz2", output=tmp_path / "index", text=False, workers=1)
    with serving(tmp_path / "index") as client:
        assert described(client, "/api/health")["has_text"] is False
        error = described(client, "/api/search", 400, q="owl")["error"]
        assert "--no-text" in error
        assert str(tmp_path) not in error
        hit = described(client, "/api/suggest", q="barn o")["hits"][0]
        page = described(client, "/api/page", key=hit["key"])
        assert (hit["completion"], page["title"], page["text"]) == ("Barn owl", "Barn owl", None)
        assert "without the pages' text" in page["warnings"][0]


def test_an_index_of_the_release_gives_what_it_has(tmp_path):
    index = frozen_copy(tmp_path)
    with serving(index) as client:
        hits = described(client, "/api/search", q="owl", n=100)["hits"]
        assert hits == command("search", "owl", "-n", 100, "--json", "-i", index).json() != []
        assert described(client, "/api/suggest", q="barn")["hits"]
        assert described(client, "/api/page", key=hits[0]["key"])["text"]
        failure = described(client, "/api/search", 400, q="owl", category="Owls", category_depth=1)
        assert "scan again" in failure["error"]


def test_web_pages_are_as_described(tmp_path):
    archive_indexer.scan(SAMPLES / "club.warc.gz", output=tmp_path / "index", workers=1)
    with serving(tmp_path / "index") as client:
        hits = described(client, "/api/search", q="club", keep_duplicates="true")["hits"]
        assert hits
        assert all(described(client, "/api/page", key=hit["key"])["history"] for hit in hits)
