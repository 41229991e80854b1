import re
from pathlib import Path

import numpy as np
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


def saved_example(name):
    (code,) = [code for code in examples("plugins.md") if f'register("{name}"' in code]
    Path("example.py").write_text(code)
    return "./example.py"


def test_the_stop_word_pooler_passes_the_check_and_leaves_out_what_it_says(tiny_bert, context_for):
    harness.assert_plugin(file := saved_example("content_words"))
    texts = ["The shops should pay", "Money is for children"]
    # Without [CLS], [SEP], the stop words and the topic.
    first, second = (
        tokens.vectors for tokens in context_for().encoder("transformer", tiny_bert).encode(texts)
    )
    first, second = first[[2, 4]].sum(axis=0), second[[3, 4]].sum(axis=0)
    scorer = harness.build(file, settings={"content_words": {"model": tiny_bert}})
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert scorer.score([harness.Pair(*texts, "money")]) == pytest.approx([cosine], abs=1e-5)


def test_the_system_on_a_public_runner_scores_as_aspect_does(tiny_bert):
    settings = {
        "layer_match": {"model": tiny_bert, "layer": 2},
        "aspect": {"encoder": "transformer", "models": tiny_bert},
    }
    result = harness.run([saved_example("layer_match"), "aspect"], task="sample", settings=settings)
    first, second = result.tasks["sample"].entries
    assert first.metrics == pytest.approx(second.metrics)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", re.sub(r"\]\(.*?\)", "", path.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
