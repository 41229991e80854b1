"""Writing the leaderboard as a page."""

import logging
from pathlib import Path

from harness.api.kinds import Kind
from harness.engine.selection import Items
from harness.engine.tasks import registry_for, task_of
from harness.results.leaderboard import read_leaderboard
from harness.results.page.sections import Section, page
from harness.storage.atomic import write_atomically
from harness.tables.columns import whole_characters

log = logging.getLogger(__name__)


def report(
    folder: str | Path = "results", *, data: str | Path | None = None, text: bool = True, plugins: Items = ()
) -> Path:
    """Write `report.html` beside a leaderboard. Without `text`, it holds nothing of any corpus.

    `plugins` names the plugin files that have its tasks, if they were run elsewhere or have changed.
    """
    boards = {title: board for title, board in read_leaderboard(folder).tasks.items() if board.entries}
    registry, sections = registry_for(Path(folder), boards if text else (), plugins), []
    baseline = registry.default("baseline") if registry.has("default", "baseline") else None
    for title, board in sorted(boards.items(), key=lambda item: -len(item[1].entries)):
        loaded = task_of(registry, title, board, data) if text else None
        task = loaded.task if loaded else None
        if text and task is None:
            log.warning(
                "The corpus of %s is not here, so its examples are left out. See --data and --plugins.", title
            )
        kind = registry.kind(task.info.kind) if task else Kind()
        sections.append(Section(title, board, Path(folder), task, kind, baseline))
    write_atomically(path := Path(folder) / "report.html", whole_characters(page(sections, text=text)))
    return path
