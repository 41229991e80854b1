"""How a plugin tells `harness reproduce` to rebuild a paper's results table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Step:
    """A system to run for a row of the table, or to train first."""

    system: str
    minutes: float
    """Roughly, on two cores."""
    settings: Mapping[str, object] = field(default_factory=dict)
    corpora: Mapping[str, str] = field(default_factory=dict)
    """Settings that name a corpus. One whose corpus is not here is left out, and reported as a deviation."""
    deviation: str | None = None
    """How the method differs from the paper's, whatever the schedule."""
    save_as: str | None = None
    """Train it into the cache under this name, which other steps' settings may use. It gets no row."""


@dataclass(frozen=True, kw_only=True)
class Paper:
    summary: str
    task: str
    metrics: Sequence[str]
    presets: Mapping[str, Sequence[Step]]
    """The steps under each `--preset`. One is called `default`."""
