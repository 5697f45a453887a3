"""The server is read-only and careful."""


def test_an_unknown_route_is_a_404_under_the_policy(birds):
    answer = birds.get("/nothing")
    assert answer.status == 404
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
