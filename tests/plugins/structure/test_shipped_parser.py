import re
from pathlib import Path

import harness
import harness_plugins.structure

SHIPPED = Path(harness_plugins.structure.__file__).parent / "shipped"
MANUAL = Path(__file__).parents[3] / "docs" / "structure.md"


def test_it_is_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 8e6


def test_it_parses_the_manuals_example(real_data):
    """It downloads DeBERTa, and so runs only along with the other tests on real data."""
    (code,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    exec(code, names := {})
    assert names["graph"].propositions[0].type == "policy"
    assert [(link.source, link.target) for link in names["graph"].links] == [(1, 0)]


def test_a_short_comment_splits_at_its_connective_and_nowhere_else(real_data):
    # Model-written. Each has the index of its reason.
    parts = {
        ("Ban cars,", "because they pollute."): 1,
        ("ban cars", "because they pollute"): 1,
        ("Buses are slow,", "so we need a tram."): 0,
        ("Plant more trees,", "since they give shade."): 1,
    }
    whole = ["I have lived here since 2010.", "There are so many cars on this road."]
    rows = harness.parse([*map(" ".join, parts), *whole])
    assert [tuple(p["text"] for p in row["propositions"]) for row in rows] == [*parts, *zip(whole)]
    assert [[link["source"] for link in row["links"]] for row in rows] == [
        *([i] for i in parts.values()),
        [],
        [],
    ]
