"""`plba_fast` without each of its parts, on CDCP's training comments. It prints a Markdown table.

The variants are the systems of one plugin, this file, so that they share the encoder's pass.
"""

import logging
from collections.abc import Callable

import harness
from harness_plugins.structure.settings import Fast

PARTS = ("distance", "type_pairs", "recurrence", "surface", "neighbours", "transitivity")
VARIANTS: dict[str, dict[str, object]] = {
    "whole": {},
    **{f"no_{part}": {part: False} for part in PARTS},
    "none_of_them": dict.fromkeys(PARTS, False),
    "bert": {"encoder_model": "google-bert/bert-base-uncased"},
}


@harness.hookimpl
def register_systems(register: Callable[[str, harness.System], None]) -> None:
    for name, changes in VARIANTS.items():
        # Three folds take half the time of five.
        register(name, Fast.model_validate({"folds": 3, **changes}))


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("harness").setLevel(logging.INFO)
    entries = {each.system: each for each in harness.run(__file__, split="dev").tasks["cdcp"].entries}
    print(
        "| Variant | Cross-validation | Validation link F1 | Validation common-type F1 |\n|---|---|---|---|"
    )
    for name in VARIANTS:
        metrics, held_out = entries[name].metrics, entries[name].runs[0].notes["held_out"]
        print(f"| {name} | {held_out} | {metrics['link_f1']:.1f} | {metrics['common_type_f1']:.1f} |")


if __name__ == "__main__":
    main()
