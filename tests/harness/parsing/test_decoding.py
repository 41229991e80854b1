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
    while rules.order == "acyclic" and links:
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
    ordered = [links for links in graphs if obeys(Rules(rules.order), None, links)]
    options = product(product(range(types), repeat=count), ordered)
    return max(
        plain_score(potentials, *option) for option in options if obeys(Rules("free", rules.allowed), *option)
    )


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
