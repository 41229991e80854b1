"""A chat model as a system of each kind. A reply that cannot be parsed finds nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from harness import (
    ArgumentGraph,
    Calibration,
    Compression,
    Context,
    Floats,
    LabelledMatch,
    LabelledPair,
    LabelledStance,
    Link,
    Pair,
    Span,
    Statement,
    align,
)
from harness_plugins.llm.chat import Chat, ChatSettings, Question
from harness_plugins.llm.replies import Analysis, Matches, Score, Shortened, Stance, Wording

_NO_TOPIC = "(not given)"
_STANCES = ("pro", "con", "neutral")
_POINTS_A_QUESTION = 32


class Scorer(Chat):
    # The middle of the scale, since tuning a threshold would send texts that the user did not give.
    calibration = Calibration.model_validate(
        {"threshold": 0.5, "tuned_on": {"source": "none", "items": 0, "hashes": []}}
    )

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        low, high = (extreme((example.grade for example in train), default=0) for extreme in (min, max))
        self._show(
            [
                (_of_pair(example.pair), {"score": round((example.grade - low) / (high - low or 1), 2)})
                for example in self._drawn(train, lambda example: example.similar)
            ]
        )

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return np.array([reply.score if reply else 0 for reply in self._ask([*map(_of_pair, pairs)], Score)])


class Classifier(Chat):
    def fit(self, train: Sequence[LabelledStance], dev: Sequence[LabelledStance]) -> None:
        drawn = self._drawn(train, lambda example: example.stance)
        self._show([(_of_text(each.text, each.topic), {"stance": each.stance}) for each in drawn])

    def classify(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        replies = self._ask([_of_text(*pair) for pair in pairs], Stance)
        return np.eye(3)[[_STANCES.index(reply.stance if reply else "neutral") for reply in replies]]


class Compressor(Chat):
    def fit(self, train: Sequence[Compression], dev: Sequence[Compression]) -> None:
        self._show(
            [(_of_text(each.sentence), {"compression": each.compression}) for each in self._drawn(train)]
        )

    def compress(self, texts: Sequence[str]) -> list[list[Span]]:
        replies = zip(texts, self._ask([*map(_of_text, texts)], Shortened), strict=True)
        return [align(text, reply.compression) if reply else [] for text, reply in replies]


class _Worder(Chat):
    def word(self, groups: Sequence[Sequence[str]], topic: str | None) -> list[str | None]:
        questions = [
            Question({"topic": topic or _NO_TOPIC, "sentences": _numbered(group)}, ()) for group in groups
        ]
        return [reply.point if reply else None for reply in self._ask(questions, Wording)]


class Matcher(Chat):
    threshold = 0.5

    def __init__(self, context: Context, settings: ChatSettings) -> None:
        super().__init__(context, settings)
        if settings.words_points:
            self.word = _Worder(context, settings, "wording").word

    def fit(self, train: Sequence[LabelledMatch], dev: Sequence[LabelledMatch]) -> None:
        labels: dict[LabelledStance, dict[str, bool]] = {}
        for example in train:
            labels.setdefault(example.argument, {})[example.point.text] = example.matches
        self._show(
            [
                (
                    _of_comment(each.text, [*labels[each]], each.topic),
                    {"scores": {n: 1 for n, matches in enumerate(labels[each].values(), 1) if matches}},
                )
                for each in self._drawn([*labels])
            ]
        )

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        scores = np.zeros((len(comments), len(points)))
        for first in range(0, len(points), _POINTS_A_QUESTION):
            shown = [point.text for point in points[first : first + _POINTS_A_QUESTION]]
            replies = self._ask([_of_comment(comment.text, shown, topic) for comment in comments], Matches)
            for row, reply in zip(scores, replies, strict=True):
                for number, score in reply.scores.items() if reply else ():
                    row[first + number - 1] = score
        return scores


class Parser(Chat):
    # CDCP's, until a corpus shows its own. The commonest type is first.
    _types: Sequence[str] = ("value", "testimony", "policy", "fact", "reference")
    _link_types: Sequence[str] = ("reason", "evidence")

    def fit(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        types = Counter(str(span.type) for graph in (*train, *dev) for span in graph.propositions)
        self._types = [name for name, _ in types.most_common()]
        self._link_types = sorted(
            {link.type for graph in (*train, *dev) for link in graph.links if link.type}
        )
        drawn = self._drawn([graph for graph in train if graph.propositions])
        self._show([(self._of_graph(graph), _analysis(graph)) for graph in drawn])

    def predict(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        replies = iter(self._ask([self._of_graph(graph) for graph in graphs if graph.propositions], Analysis))
        return [self._labelled(graph, next(replies) if graph.propositions else None) for graph in graphs]

    def _of_graph(self, graph: ArgumentGraph) -> Question:
        fields = {
            "types": ", ".join(self._types),
            "link_types": ", ".join(self._link_types) or "(none)",
            "propositions": _numbered(graph.text[span.start : span.end] for span in graph.propositions),
        }
        return Question(fields, (graph.text,), (len(graph.propositions), self._types, self._link_types))

    def _labelled(self, graph: ArgumentGraph, reply: Analysis | None) -> ArgumentGraph:
        reply = reply or Analysis.model_construct(types=[self._types[0]] * len(graph.propositions), links=[])
        typed = zip(graph.propositions, reply.types, strict=True)
        links = {(link.source - 1, link.target - 1): link.type for link in reply.links}
        return replace(
            graph,
            propositions=tuple(replace(span, type=name) for span, name in typed),
            links=tuple(Link(*ends, name) for ends, name in links.items()),
        )


def _of_pair(pair: Pair) -> Question:
    fields = {"topic": pair.topic or _NO_TOPIC, "first": pair.first, "second": pair.second}
    return Question(fields, (pair.first, pair.second))


def _of_text(text: str, topic: str = _NO_TOPIC) -> Question:
    return Question({"text": text, "topic": topic}, (text,), text)


def _of_comment(text: str, points: Sequence[str], topic: str | None) -> Question:
    return Question(
        {"text": text, "topic": topic or _NO_TOPIC, "points": _numbered(points)}, (text,), len(points)
    )


def _numbered(texts: Iterable[str]) -> str:
    return "\n".join(f"{number}. {' '.join(text.split())}" for number, text in enumerate(texts, 1))


def _analysis(graph: ArgumentGraph) -> dict[str, object]:
    links = [
        {"source": link.source + 1, "target": link.target + 1, "type": link.type} for link in graph.links
    ]
    return {"types": [span.type for span in graph.propositions], "links": links}
