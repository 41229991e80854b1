"""A system's answers to a user's texts, kept as they arrive so that a command resumes and repeats quickly."""

import json
import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.engine.ray_cluster import Cluster, in_order
from harness.engine.wrapper import Wrapper
from harness.storage.cache import cache_root
from harness.storage.hashing import digest, named_content

log = logging.getLogger(__name__)

_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (hash TEXT PRIMARY KEY, answer TEXT)"


@dataclass
class _Database:
    """If it fails, the command goes on without it."""

    path: Path | None = None

    def read(self, hashes: Sequence[str]) -> dict[str, str]:
        query = "SELECT hash, answer FROM answers WHERE hash IN (SELECT value FROM json_each(?))"
        return dict(self._run(lambda connection: connection.execute(query, [json.dumps(hashes)])))

    def write(self, answers: Mapping[str, str]) -> None:
        if answers:
            query = "INSERT OR REPLACE INTO answers VALUES (?, ?)"
            self._run(lambda connection: connection.executemany(query, answers.items()))

    def _run(self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        if self.path is None:
            return []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
                connection.execute(_SCHEMA)
                return statement(connection).fetchall()
        except (OSError, sqlite3.Error) as error:
            log.warning("This run's answers are not kept, as %s cannot be used: %s.", self.path, error)
            # Its subclasses are for faults of the disk. This one says that the file is damaged.
            if type(error) is sqlite3.DatabaseError:
                with suppress(OSError):
                    self.path.unlink()
            self.path = None
            return []


@dataclass(frozen=True)
class AnswerCache:
    """Each answer is JSON, under a hash of what was asked. No text is written."""

    database: _Database = field(default_factory=_Database)
    key: str = ""

    @classmethod
    def of(cls, system: Wrapper) -> "AnswerCache":
        """One that may fail to answer keeps its own, as only it knows which to ask for again."""
        environment = system.builder.environment
        if system.may_not_answer or not environment.keeps_answers:
            return NO_CACHE
        files = [*named_content(system.builder.choice.system.model_dump(mode="json"))]
        name = digest(system.revision, files, environment.target.device)[:24]
        return cls(_Database(cache_root() / "answers" / f"{name}.sqlite"))

    def under(self, *question: object) -> "AnswerCache":
        """For one sort of work, with whatever else than the item decides its answer."""
        return replace(self, key=digest(self.key, repr(question)))

    def in_order(
        self, system: Wrapper, work: Callable[..., Any], batches: Iterable[Any], cluster: Cluster | None
    ) -> Iterator[Any]:
        """As `ray_cluster.in_order`, but `work` is given only the items that have no answer yet.

        An item is told by its `repr`, which must show all of it.
        """
        if self.database.path is None:
            yield from in_order(system, work, batches, cluster)
            return
        waiting = deque[tuple[list[str], dict[str, str], list[str]]]()

        def unanswered(batch: Sequence[Any]) -> list[Any]:
            hashes = [digest(self.key, repr(item))[:32] for item in batch]
            known = self.database.read(hashes)
            new = {name: item for name, item in zip(hashes, batch, strict=True) if name not in known}
            waiting.append((hashes, known, [*new]))
            return [*new.values()]

        for answers in in_order(system, partial(_as_json, work), map(unanswered, batches), cluster):
            hashes, known, asked = waiting.popleft()
            self.database.write(new := dict(zip(asked, answers, strict=True)))
            yield [json.loads(new.get(name) or known[name]) for name in hashes]


NO_CACHE = AnswerCache()


def _as_json(work: Callable[..., Any], system: Wrapper, items: Sequence[Any]) -> list[str]:
    return [
        json.dumps(answer, default=np.ndarray.tolist) for answer in (work(system, items) if items else ())
    ]
