"""The systems that can be exported. They come from the registry, so that a new one is not left out."""

from pathlib import Path

import harness

TINY = Path(__file__).parent.parent / "tests" / "fixtures" / "trained-v1"

SYSTEMS = {found.name: found.value for found in harness.list_plugins() if found.kind == "system"}
WITHOUT_GRAPHS = (
    *("llm", "llm_embeddings", "tfidf", "random", "previous"),
    *("svm_strict", "rnn_basic", "deep_basic_pg", "deep_residual_lg"),
)
EXPORTABLE = [name for name in SYSTEMS if name not in WITHOUT_GRAPHS]
STORED = [each for each in sorted((TINY.parent / "bundles-v1").iterdir()) if each.name != "embedder"]
"""The bundles of earlier releases that a GPU can run. The other is in int8."""


def needs_training(name: str) -> bool:
    """Whether it learns, and `TINY` has no trained folder of it."""
    return hasattr(SYSTEMS[name], "train") and not (TINY / name).is_dir()


def tiny_settings(name: str) -> dict[str, object]:
    """Those that put the tests' tiny models in place of its own. The paths are relative to `TINY`."""
    system = dict(SYSTEMS[name])
    if needs_training(name):
        tiny = {"encoder_model": "encoder", "vectors": "encoder", "epochs": 1, "tuned_layers": 1}
    else:
        stock = "entailment" if str(system.get("model")).startswith("cross-encoder/") else "encoder"
        stance = getattr(getattr(SYSTEMS[name], "stance_system", None), "name", "stance_small")
        tiny = {
            "model": f"./{name}" if (TINY / name).is_dir() else stock,
            "models": "encoder",
            "subjects": "encoder",
            "compressor": f"./{system.get('compressor')}",
            "stance": f"./{stance}",
            "sides": "./point_match",
        }
    return {setting: value for setting, value in tiny.items() if setting in system}
