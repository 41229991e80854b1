import re
from pathlib import Path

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
