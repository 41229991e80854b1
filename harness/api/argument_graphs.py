"""The argument graphs that structure predictors read and write."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Proposition:
    start: int
    end: int
    type: str | None = None
    probability: float | None = field(default=None, compare=False)
    """Of its type, if the predictor gives one."""


@dataclass(frozen=True)
class Link:
    """The proposition at index `source` supports the one at `target`, or attacks it if `type` says so."""

    source: int
    target: int
    type: str | None = None
    probability: float | None = field(default=None, compare=False)
    """That there is a link, if the predictor gives one."""


@dataclass(frozen=True)
class ArgumentGraph:
    id: str
    text: str
    propositions: tuple[Proposition, ...]
    links: tuple[Link, ...] = ()

    def unlabelled(self) -> "ArgumentGraph":
        return ArgumentGraph(
            self.id, self.text, tuple(Proposition(p.start, p.end) for p in self.propositions)
        )
