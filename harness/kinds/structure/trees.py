"""What a tree of supports and attacks says of each proposition."""

from collections.abc import Iterator, Sequence

from harness.api.argument_graphs import Link

SUPPORT, ATTACK = "support", "attack"


def is_attack(link_type: str | None) -> bool:
    """By its name, which in a user's corpus may be "attacks" or "Attack"."""
    return (link_type or "").lower().startswith(ATTACK)


def parents(links: Sequence[Link]) -> dict[int, Link]:
    """Each source's link. If a prediction gives it several, the one to the earliest target counts."""
    return {link.source: link for link in sorted(links, key=lambda link: -link.target)}


def opponents(count: int, links: Sequence[Link]) -> list[bool]:
    """The role flips at each attack on the way to the root."""
    return [sum(link.type == ATTACK for link in _path(index, links)) % 2 == 1 for index in range(count)]


def is_tree(count: int, links: Sequence[Link]) -> bool:
    tops = {[index, *(link.target for link in _path(index, links))][-1] for index in range(count)}
    return len(links) == count - 1 and len(tops) == 1 and not tops & parents(links).keys()


def _path(index: int, links: Sequence[Link]) -> Iterator[Link]:
    """Up to the root, or once round a cycle."""
    unused = parents(links)
    while link := unused.pop(index, None):
        yield link
        index = link.target
