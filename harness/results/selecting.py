"""Finding entries by their system, label or id."""

from collections.abc import Sequence

from harness.api.errors import UsageError, unknown
from harness.results.schema import Entry, Leaderboard, TaskBoard


def selected(leaderboard: Leaderboard, task: str | None, names: Sequence[str]) -> dict[str, TaskBoard]:
    """The boards with only the entries that have one of the names, or with all if none is given."""
    if task is not None and task not in leaderboard.tasks:
        raise unknown("task in the leaderboard", task, leaderboard.tasks)
    boards = {name: board for name, board in leaderboard.tasks.items() if task in (None, name)}
    for name in names:
        if not any(board.named(name) for board in boards.values()):
            entries = [entry for board in boards.values() for entry in board.entries]
            raise unknown("entry", name, {known for e in entries for known in (e.system, e.label) if known})
    kept = {
        title: [entry for entry in board.entries if not names or any(entry in board.named(n) for n in names)]
        for title, board in boards.items()
    }
    return {title: boards[title].model_copy(update={"entries": own}) for title, own in kept.items() if own}


def only_match(name: str, entries: Sequence[Entry]) -> Entry:
    if len(entries) > 1:
        listing = "".join(f"\n  {entry.id}  {entry.command}" for entry in entries)
        raise UsageError(f"'{name}' matches {len(entries)} entries. Name one by its id:{listing}")
    return entries[0]
