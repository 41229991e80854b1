import re
from pathlib import Path

import pytest

import harness

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_one_file_pooler_reaches_the_leaderboard(tiny_bert):
    Path("my_idea.py").write_text(code := examples("plugins.md")[0])
    assert len(code.splitlines()) < 15
    harness.run("./my_idea.py", task="sample", settings={"max": {"model": tiny_bert}})
    assert [entry.settings["pooler"] for entry in harness.read_leaderboard().tasks["sample"].entries] == [
        "max"
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
