"""Finding entries by their system, label or id."""

from collections.abc import Sequence

from harness.api.errors import UsageError, unknown
from harness.results.schema import Entry, Leaderboard, TaskBoard


def named_tasks(leaderboard: Leaderboard, given: str | Sequence[str] | None) -> list[str]:
    """Commas part them, unless one is in the name of a task on the user's file."""
    if isinstance(given, str):
        return [given] if given in leaderboard.tasks else [name.strip() for name in given.split(",")]
    return [*(given or ())]


def selected(
    leaderboard: Leaderboard, tasks: Sequence[str], names: Sequence[str], columns: Sequence[str] = ()
) -> dict[str, TaskBoard]:
    """The boards of the `tasks`, with the entries that have one of the `names`. None given means all."""
    if stray := [task for task in tasks if task not in leaderboard.tasks]:
        raise unknown("task in the leaderboard", stray[0], leaderboard.tasks)
    boards = {title: leaderboard.tasks[title] for title in tasks or leaderboard.tasks}
    metrics = {title: {name for e in board.entries for name in e.metrics} for title, board in boards.items()}
    if stray := [name for name in columns if not any(name in own for own in metrics.values())]:
        raise unknown("metric", stray[0], set[str]().union(*metrics.values()))
    for name in names:
        if not any(board.named(name) for board in boards.values()):
            entries = [entry for board in boards.values() for entry in board.entries]
            raise unknown("entry", name, {known for e in entries for known in (e.system, e.label) if known})
    kept = {
        title: [entry for entry in board.entries if not names or any(entry in board.named(n) for n in names)]
        for title, board in boards.items()
    }
    # A task that has none of the chosen columns keeps its primary one.
    shown = {title: [name for name in columns if name in metrics[title]] for title in boards if columns}
    return {
        title: board.model_copy(
            update={"entries": kept[title], "shown_metrics": shown.get(title, board.columns)}
        )
        for title, board in boards.items()
        if kept[title]
    }


def only_match(name: str, entries: Sequence[Entry]) -> Entry:
    if len(entries) > 1:
        listing = "".join(f"\n  {entry.id}  {entry.command}" for entry in entries)
        raise UsageError(f"'{name}' matches {len(entries)} entries. Name one by its id:{listing}")
    return entries[0]
