from itertools import permutations, product

import numpy as np
import pytest

from harness.parsing import Labelling, Potentials, Rules, climb, decode

FACTORS = ("pair_types", "link_types", "coparents", "siblings")


def random_problem(seed, count, order, factors, types=2):
    generator = np.random.default_rng(seed)
    shapes = dict(zip(FACTORS, [(count, count, types, types)] * 2 + [(count,) * 3] * 2, strict=True))
    tables = {name: generator.normal(size=shapes[name]) / 2 for name in factors}
    potentials = Potentials(
        generator.normal(size=(count, types)), generator.normal(size=(count, count)), **tables
    )
    return potentials, Rules(order, np.triu(np.ones((types, types), dtype=bool)) if seed % 2 else None)


def obeys(rules, types, links):
    if rules.allowed is not None and not all(rules.allowed[types[a], types[b]] for a, b in links):
        return False
    if rules.order == "transitive":
        return all((a, d) in links for a, b in links for c, d in links if b == c) and all(
            a != b for a, b in links
        )
    if rules.order == "tree" and not len(links) == len({a for a, _ in links}) == len(types) - 1:
        return False
    while rules.order != "free" and links:
        targets = {b for _, b in links}
        if (rest := {(a, b) for a, b in links if a in targets}) == links:
            return False
        links = rest
    return all(a != b for a, b in links)


def plain_score(potentials, types, links):
    total = sum(potentials.types[i, t] for i, t in enumerate(types)) + sum(
        potentials.links[link] for link in links
    )
    if potentials.pair_types is not None:
        total += sum(
            potentials.pair_types[a, b, types[a], types[b]] for a, b in permutations(range(len(types)), 2)
        )
    if potentials.link_types is not None:
        total += sum(potentials.link_types[a, b, types[a], types[b]] for a, b in links)
    for (a, b), (c, d) in permutations(links, 2):
        total += potentials.coparents[b, a, c] if b == d and potentials.coparents is not None else 0
        total += potentials.siblings[a, b, d] if a == c and potentials.siblings is not None else 0
    return total


def plain(labelling: Labelling):
    return labelling.types.tolist(), {(a, b) for a, b in np.argwhere(labelling.links).tolist()}


def brute_force(potentials, rules):
    count, types = potentials.types.shape
    pairs = list(permutations(range(count), 2))
    graphs = [
        {p for p, on in zip(pairs, ons, strict=True) if on} for ons in product((0, 1), repeat=len(pairs))
    ]
    ordered = [links for links in graphs if obeys(Rules(rules.order), range(count), links)]
    options = product(product(range(types), repeat=count), ordered)
    return max(
        plain_score(potentials, *option) for option in options if obeys(Rules("free", rules.allowed), *option)
    )


@pytest.mark.slow
@pytest.mark.parametrize("order", ["free", "acyclic", "transitive"])
@pytest.mark.parametrize("factors", [(), FACTORS[1:2], FACTORS[:2], FACTORS[2:3], FACTORS])
def test_decoding_agrees_with_brute_force(order, factors):
    counts = [1, 2, 2, *[3] * 9, *([4] * 4 if order != "free" else [])]
    for seed, count in enumerate(counts):
        potentials, rules = random_problem(seed, count, order, factors)
        best, quick = decode(potentials, rules), climb(potentials, rules)
        assert obeys(rules, *plain(best))
        assert obeys(rules, *plain(quick))
        assert plain_score(potentials, *plain(best)) == pytest.approx(brute_force(potentials, rules))
        assert potentials.score(quick) == pytest.approx(plain_score(potentials, *plain(quick)))


@pytest.mark.parametrize("order", ["acyclic", "transitive"])
@pytest.mark.parametrize(("count", "factors"), [(14, ()), (80, ()), (33, FACTORS)])
def test_a_long_comment_gets_a_lawful_and_repeatable_graph(order, count, factors):
    potentials, rules = random_problem(0, count, order, factors, types=5)
    found = plain(decode(potentials, rules))
    assert found[1]
    assert obeys(rules, *found)
    assert found == plain(decode(potentials, rules))


@pytest.mark.slow
@pytest.mark.parametrize("factors", [(), FACTORS[1:2], FACTORS])
def test_a_tree_agrees_with_brute_force(factors):
    for seed, count in enumerate([1, 2, 2, *[3] * 6, *[4] * 6]):
        potentials, rules = random_problem(seed, count, "tree", factors)
        best = plain(decode(potentials, rules))
        assert obeys(rules, *best)
        assert plain_score(potentials, *best) == pytest.approx(brute_force(potentials, rules))


@pytest.mark.parametrize("seed", range(0, 8, 2))
def test_a_larger_tree_agrees_with_a_search_of_every_choice_of_parents(seed):
    potentials, rules = random_problem(seed, count := 6, "tree", ())
    # The root is its own parent.
    graphs = ({(a, b) for a, b in enumerate(row) if a != b} for row in product(range(count), repeat=count))
    best = max(sum(potentials.links[link] for link in g) for g in graphs if obeys(rules, range(count), g))
    assert potentials.links[decode(potentials, rules).links].sum() == pytest.approx(best)


def test_a_long_comment_gets_one_tree():
    potentials, rules = random_problem(0, 60, "tree", FACTORS[1:2])
    assert obeys(rules, *plain(decode(potentials, rules)))
