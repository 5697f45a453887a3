import random
from collections import Counter

import pytest

from archive_indexer.crawl.messages import Link
from archive_indexer.crawl.policies import DEFAULT_POLICY, POLICIES, Candidate, make_policy
from archive_indexer.crawl.simulation.replay import Fetched, replay
from archive_indexer.errors import UsageError

PARENT = Candidate(depth=1, inlinks=1, credit=0.0, host_position=0)


def links_to(targets):
    return [Link(f"http://a.test/{target}", "owl" if target % 3 == 0 else "") for target in targets]


def crawl(name, graph, seeds=(0,), hosts=None, bundle_size=1):
    def fetch(page):
        return Fetched(page % 2, links_to(graph[page]), graph[page])

    return list(replay(make_policy(name, ["owl"]), seeds, hosts or [0] * len(graph), fetch, bundle_size))


def naive_crawl(name, graph, seeds, hosts, bundle_size):
    policy, known, order = make_policy(name, ["owl"]), {}, []

    def position(page):
        return Counter(hosts[other] for other in known)[hosts[page]]

    for seed in seeds:
        known[seed] = Candidate(0, 0, policy.seed_credit, position(seed))
    while waiting := [page for page in known if page not in order]:
        bundle = sorted(waiting, key=lambda page: -policy.priority(known[page]))[:bundle_size]
        order += bundle
        for page, parent in [(page, known[page]) for page in bundle]:
            credits = policy.credits(parent, page % 2, links_to(graph[page]))
            for target, credit in zip(graph[page], credits, strict=True):
                if old := known.get(target):
                    depth, credit = min(old.depth, parent.depth + 1), policy.merge(old.credit, credit)
                    known[target] = Candidate(depth, old.inlinks + 1, credit, old.host_position)
                else:
                    known[target] = Candidate(parent.depth + 1, 1, credit, position(target))
    return order


def test_breadth_first_goes_level_by_level_in_order_of_discovery():
    assert crawl("bfs", [[2, 1], [3], [4], [], [3]]) == [0, 2, 1, 4, 3]


def test_backlinks_prefers_the_most_linked_unless_the_bundle_is_already_chosen():
    graph = [[1, 2, 3], [3], [], []]
    assert crawl("backlinks", graph) == [0, 1, 3, 2]
    assert crawl("backlinks", graph, bundle_size=3) == [0, 1, 2, 3]


def test_opic_prefers_the_only_link_of_a_page_to_one_of_many():
    assert crawl("opic", [[1, 2], [3, 4, 5], [6], [], [], [], []]) == [0, 1, 2, 6, 3, 4, 5]


def test_host_budget_lets_a_small_host_pass_a_large_one():
    order = crawl("host-budget", [list(range(1, 41))] + [[]] * 40, hosts=[0] * 40 + [1])
    assert order.index(40) == 8


@pytest.mark.parametrize("name", POLICIES)
def test_seeds_come_first(name):
    assert crawl(name, [[3], [3], [], []], seeds=[0, 1, 2]) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("seed", range(6))
def test_the_queue_agrees_with_sorting_afresh(name, seed):
    rng = random.Random(seed)
    graph = [rng.sample(range(60), rng.randrange(4 + 6 * seed)) for _ in range(60)]
    arguments = (graph, rng.sample(range(60), 3), rng.choices(range(3), k=60), rng.choice([1, 2, 7]))
    assert crawl(name, *arguments) == naive_crawl(name, *arguments)


def test_each_sign_of_the_topic_counts():
    policy, url = make_policy("topic", ["owl"]), "http://a.test/x"
    links = [Link(url, "Owls"), Link("http://a.test/Barn%20Owl.html"), Link(url, "here", "an owl"), Link(url)]
    anchor, address, context, nothing = policy.credits(PARENT, 0.0, links)
    assert anchor > address > context > nothing == 0
    [relevant] = policy.credits(PARENT, 0.9, [Link(url)])
    [through_dull_page] = policy.credits(PARENT._replace(credit=0.9), 0.0, [Link(url)])
    assert relevant > through_dull_page > policy.credits(PARENT, 0.9, [Link(url)] * 1000)[999] > 0
    assert 0.5 < policy.merge(0.5, 0.1) < policy.merge(0.5, 0.9) < 1


def test_names():
    assert make_policy(DEFAULT_POLICY).credits(PARENT, 0.0, []) == []
    with pytest.raises(UsageError, match="Choose from: bfs"):
        make_policy("best")
    with pytest.raises(UsageError, match="--topic"):
        make_policy("topic")
