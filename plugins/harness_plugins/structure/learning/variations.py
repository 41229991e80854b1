"""More training comments, of sorts that a corpus of long, tidy ones lacks. Each keeps its source's id."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from harness import ArgumentGraph, Link, Proposition

_CUT_SHARE, _JOINED_SHARE = 0.5, 0.12
_EDGES = re.compile(
    r"^\W*(?:(?:and|as|because|but|for example|however|since|so|therefore|thus)\b\W*)*|[\s.,;:!?]+$", re.I
)
_REASON = re.compile(r"\w,? because (?!of)|, (?:so|since) ")
_DEMAND = re.compile(r".*\b(?:should|must|needs? to) ")


def variations(graphs: Sequence[ArgumentGraph], seed: int) -> list[ArgumentGraph]:
    generator = random.Random(seed)
    cuts = [_cut(graph, generator) for graph in graphs if generator.random() < _CUT_SHARE]
    # Annotators often leave a reason inside a long proposition. In a short comment it is to be split off.
    cuts = [
        cut for cut in cuts if not any(_REASON.search(_text(cut, i)) for i in range(len(cut.propositions)))
    ]
    joined = [_joined(*link, generator) for link in _shortest_links(graphs) for _ in range(2)]
    return [graph for graph in (*cuts, *joined) if all(span.start < span.end for span in graph.propositions)]


def _cut(graph: ArgumentGraph, generator: random.Random) -> ArgumentGraph:
    """Up to three propositions in a row, perhaps in lower case or without their stops."""
    count = min(generator.choice([1, 2, 2, 3]), len(graph.propositions))
    first = generator.randrange(len(graph.propositions) - count + 1)
    texts = [_text(graph, index) for index in range(first, first + count)]
    if generator.random() < 0.35:
        texts = [text.lower() for text in texts]
    if generator.random() < 0.35:
        texts = [text.rstrip(".,;!?") for text in texts]
    links = [
        Link(link.source - first, link.target - first, link.type)
        for link in graph.links
        if {link.source - first, link.target - first} <= set(range(count))
    ]
    types = [span.type for span in graph.propositions[first : first + count]]
    return _graph(graph.id, texts, types, links)


def _shortest_links(graphs: Sequence[ArgumentGraph]) -> list[tuple[ArgumentGraph, Link]]:
    """Of the commonest type, which is taken to be support."""
    links = [(graph, link) for graph in graphs for link in graph.links]
    commonest = dict(Counter(link.type for _, link in links).most_common(1))
    supports = [(graph, link) for graph, link in links if link.type in commonest]
    supports.sort(key=lambda both: len(_text(both[0], both[1].source) + _text(both[0], both[1].target)))
    return supports[: round(_JOINED_SHARE * len(supports))]


def _joined(graph: ArgumentGraph, link: Link, generator: random.Random) -> ArgumentGraph:
    """A reason and its claim in one sentence."""
    reason, claim = (_clause(_text(graph, end)) for end in (link.source, link.target))
    if generator.random() < 0.4:
        # As terse as "Ban cars because they pollute".
        parts = (reason, _DEMAND.sub("", claim))
        reason, claim = (" ".join(part.split()[: generator.randint(2, 5)]) for part in parts)
    comma, stop, word = (
        generator.choice([",", ""]),
        generator.choice([".", ".", ""]),
        generator.choice(range(5)),
    )
    if reason_is_last := word < 3:
        first, second = claim + comma, f"{'since' if word == 2 else 'because'} {reason}"
    else:
        first, second = (reason + comma, f"so {claim}") if word == 3 else (f"since {reason},", claim)
    types = [graph.propositions[end].type for end in (link.source, link.target)]
    return _graph(
        graph.id,
        [first[:1].upper() + first[1:], second + stop],
        types[::-1] if reason_is_last else types,
        [Link(int(reason_is_last), int(not reason_is_last), link.type)],
    )


def _clause(text: str) -> str:
    """Without a connective or a stop, and begun in lower case unless with "I" or an acronym."""
    return re.sub(r"^(?:[A-Z](?=[a-z])|A\b)", lambda found: found[0].lower(), _EDGES.sub("", text))


def _text(graph: ArgumentGraph, index: int) -> str:
    span = graph.propositions[index]
    return graph.text[span.start : span.end].strip()


def _graph(
    id_: str, texts: Sequence[str], types: Sequence[str | None], links: Sequence[Link]
) -> ArgumentGraph:
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    spans = (Proposition(a, a + len(text), own) for a, text, own in zip(starts, texts, types, strict=False))
    return ArgumentGraph(id_, " ".join(texts), tuple(spans), tuple(links))
