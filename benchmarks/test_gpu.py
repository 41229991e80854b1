"""The first half of `make gpu-check`: whether CUDA gives the CPU's answers."""

import numpy as np
import pytest

import harness
from every_system import EXPORTABLE, STORED, SYSTEMS, TINY, needs_training, tiny_settings
from harness import Pair

pytestmark = pytest.mark.filterwarnings("ignore")
both_precisions = pytest.mark.parametrize("precision", ["fp32", "fp16"])

# These ship no weights, so the tests' tiny ones stand in.
TINY_TRAINED = ["bart", "reweighted_bart", "compressed_only_bart", "bert_cross", "aspect_tuned"]
PARSERS_TO_TRAIN = [name for name in EXPORTABLE if needs_training(name)]
READY = [name for name in EXPORTABLE if name not in TINY_TRAINED + PARSERS_TO_TRAIN]
ODD = ["", " ", "🙂 naïve", "money simply people, often shops. " * 200]

CLAIM = "Taxes should rise"
SCORES = {
    "similarity": lambda bundle, texts: bundle.score(
        [Pair(text, texts[n - 1], "money" if n % 2 else None) for n, text in enumerate(texts)]
    ),
    "stance": lambda bundle, texts: bundle.classify([(text, CLAIM) for text in texts]),
    "keypoints": lambda bundle, texts: bundle.match(texts, texts[:4], CLAIM),
}

# The 99th percentile. Not the worst, since rounding can carry a word across the tagger's threshold.
LARGEST_CHANGE = {"fp32": 1e-4, "fp16": 2e-2}
LEAST_SHARE_SAME = {"fp32": 0.99, "fp16": 0.93}


@pytest.fixture
def agree(work, device, record_property):
    """Holds a bundle on the GPU to another on the CPU."""

    def check(name, folder, reference, precision, short=False):
        ours, exact = harness.load(folder, device=device), harness.load(reference, device="cpu")
        assert {graph.provider for graph in ours.graphs.values()} == {f"{device.upper()}ExecutionProvider"}
        texts = [text[: 50 if short else None] for text in work.sentences[:400] + ODD]
        if ours.kind in SCORES:
            changes = np.abs(SCORES[ours.kind](ours, texts) - SCORES[ours.kind](exact, texts))
            record_property(f"{name} {precision}, largest change of a score", float(changes.max()))
            assert np.percentile(changes, 99) < LARGEST_CHANGE[precision]
        else:
            method = "compress" if ours.kind == "compression" else "parse"
            items = texts if method == "compress" else [comment.text for comment in work.comments] + ODD
            answers = zip(getattr(ours, method)(items), getattr(exact, method)(items), strict=True)
            same = float(np.mean([first == second for first, second in answers]))
            record_property(f"{name} {precision}, share of answers that are the same", same)
            assert same >= LEAST_SHARE_SAME[precision]

    return check


@both_precisions
@pytest.mark.parametrize("system", READY)
def test_a_system_that_is_ready(agree, work, system, precision):
    agree(system, work.bundle(system, precision), work.bundle(system, "fp32"), precision)


def exported(system, folder, **options):
    """In each precision."""
    return {
        precision: harness.export(system, out=folder / precision, precision=precision, **options)
        for precision in LARGEST_CHANGE
    }


@pytest.mark.parametrize("system", TINY_TRAINED)
def test_a_trained_system(agree, monkeypatch, tmp_path, system):
    monkeypatch.chdir(TINY)
    task = "sample" if SYSTEMS[system].kind == "similarity" else None
    bundles = exported(system, tmp_path, task=task, settings={system: tiny_settings(system)})
    for precision, bundle in bundles.items():
        agree(f"tiny {system}", bundle, bundles["fp32"], precision, short="bart" in system)


@pytest.mark.parametrize("system", PARSERS_TO_TRAIN)
def test_a_parser_that_trains_on_the_gpu(agree, work, device, tmp_path, system):
    if work.limit:
        pytest.skip("It trains on all of CDCP")
    models = {"encoder_model": work.models.bert, **({"vectors": work.models.bert} if "tsp" in system else {})}
    settings = {system: {"epochs": 2, **models}}
    trained = harness.train(system, out=tmp_path / system, settings=settings, device=device)
    bundles = exported(trained, tmp_path)
    for precision, bundle in bundles.items():
        agree(system, bundle, bundles["fp32"], precision)
    links, types = harness.graph_f1(harness.load(bundles["fp32"]).predict(work.comments), work.comments)
    # Giving every proposition the commonest type scores 13.
    assert types > 30, (links, types)


@pytest.mark.parametrize("bundle", STORED, ids=lambda folder: folder.name)
def test_a_bundle_of_the_first_release(agree, bundle):
    agree(f"stored {bundle.name}", bundle, bundle, "fp32", short=bundle.name == "rewriter")


@both_precisions
def test_the_main_job(work, device, record_property, tmp_path, precision):
    systems = ["reweighted", "bert_mean", "sbert", "aspect"]
    settings = {name: work.models.settings[name] for name in systems if name in work.models.settings}
    task = "sample" if work.limit else "ukp"
    result = harness.run(
        systems, task=task, out=tmp_path, settings=settings, device=device, precision=precision, fresh=True
    )
    committed = harness.read_leaderboard(TINY.parents[2] / "benchmarks" / "results").tasks["ukp"].entries
    on_cpu = {entry.system: entry.metrics for entry in committed if entry.precision == "fp32"}
    entries = result.tasks[task].entries
    assert len(entries) == len(systems)
    for entry in entries:
        assert (entry.provider, entry.precision) == (f"{device.upper()}ExecutionProvider", precision)
        for metric, tolerance in {"f_mean": 0.5, "auc": 0.1}.items():
            record_property(f"harness run, {entry.system} {precision}, {metric}", entry.metrics[metric])
            if task == "ukp":
                assert entry.metrics[metric] == pytest.approx(on_cpu[entry.system][metric], abs=tolerance)
