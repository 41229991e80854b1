"""Tiny models and corpora, built on the spot. No test downloads a corpus."""

import json
import logging
import os
import random
import re
import shutil
import string
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import harness
from harness.cli import app
from harness.kinds.similarity.corpora.ukp import PACKAGED, read_sample
from harness.storage.downloads import Source

REAL_DATA = os.environ.get("HARNESS_DATA") and Path(os.environ["HARNESS_DATA"]).resolve()


def pytest_make_parametrize_id(val, argname):
    # Parallel workers must agree on every test's id, and an archive's bytes hold the time of day.
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    download = Source._download

    def loopback_only(source, path):
        if not source.url.startswith("http://127.0.0.1:"):
            raise ConnectionError
        return download(source, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("COLUMNS", "160")
        patch.delenv("HARNESS_DATA", raising=False)
        patch.setattr(Source, "_download", loopback_only)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["float32", "bfloat16"])
def either_processor(request, monkeypatch):
    """One with bfloat16 and one without, whichever this machine has."""
    import torch

    claimed = {**torch.cpu.get_capabilities(), "avx512_bf16": request.param == "bfloat16"}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: claimed)
    return request.param


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("HARNESS_DATA does not name a folder with the real corpora")
    return REAL_DATA


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def bundles(fixtures):
    """A tiny one for each runner."""
    return fixtures / "bundles-v1"


@pytest.fixture
def cli():
    return lambda *words, input=None: CliRunner().invoke(
        app, [*map(str, words)], input, catch_exceptions=False
    )


@pytest.fixture
def plugin_file(tmp_path):
    def write(code, name="my_idea.py"):
        (tmp_path / name).write_text("import numpy as np\nimport harness\n" + textwrap.dedent(code))
        return str(tmp_path / name)

    return write


@pytest.fixture
def concession(tmp_path):
    """The example's kind of problem, as a plugin file."""
    return shutil.copy(
        Path(__file__).parents[1] / "plugins/example/harness_example/concession.py", str(tmp_path)
    )


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a distribution of modules in `tmp_path` known, here and in subprocesses."""

    def announce(name, entry_points):
        (metadata := tmp_path / f"{name.replace('-', '_')}-0.1.0.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 0.1.0\n")
        (metadata / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return announce


@pytest.fixture
def overlap(plugin_file):
    """A plugin file with a system that needs no model."""
    return plugin_file(
        """
        class Overlap(harness.System):
            power: float = 1.0

            def build(self, context):
                return self

            def score(self, pairs):
                sets = [(set(p.first.lower().split()), set(p.second.lower().split())) for p in pairs]
                return [(len(a & b) / len(a | b)) ** self.power for a, b in sets]

        @harness.hookimpl
        def register_systems(register):
            register("overlap", Overlap())
        """,
        "overlap.py",
    )


@pytest.fixture
def context_for(plugin_file):
    """A context, as a system's `build` is given one."""
    file = plugin_file(
        """
        class Probe(harness.System):
            def build(self, context):
                return context

        @harness.hookimpl
        def register_systems(register):
            register("probe", Probe())
        """,
        "probe.py",
    )
    return lambda **options: harness.build(file, **options)


@pytest.fixture(scope="session")
def sentences():
    return sorted(
        {text for example in read_sample().examples for text in (example.pair.first, example.pair.second)}
    )


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, sentences):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("tiny-bert")
    characters = string.ascii_lowercase + string.digits + string.punctuation
    words = sorted({word for text in sentences for word in re.findall("[a-z]+", text.lower())})
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = list(dict.fromkeys([*special, *characters, *(f"##{c}" for c in characters), *words]))
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = BertConfig(
        vocab_size=len(vocabulary), max_position_embeddings=64, initializer_range=0.1, **sizes
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def ukp_data(tmp_path):
    """A data folder whose `ukp` is a copy of the sample."""
    (folder := tmp_path / "data" / "ukp").mkdir(parents=True)
    (folder / "UKP_ASPECT.tsv").write_bytes((PACKAGED / "sample.tsv").read_bytes())
    (folder / "folds.json").write_bytes((PACKAGED / "sample-folds.json").read_bytes())
    return folder.parent


@pytest.fixture(scope="session")
def compression_data(tmp_path_factory):
    """Sentences whose compression drops certain words."""
    kept, dropped = ["children", "people", "money", "school", "shops"], ["simply", "often", "already"]
    (folder := tmp_path_factory.mktemp("data") / "compression").mkdir()
    generator = random.Random(0)
    for name, count in (("train", 400), ("test", 30)):
        texts = [[generator.choice(kept), *generator.choices(kept + dropped, k=6)] for _ in range(count)]
        items = [{"sentence": " ".join(t), "compression": " ".join(w for w in t if w in kept)} for t in texts]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    return folder.parent


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory, tiny_bert, compression_data):
    settings = {"tagger": {"encoder_model": tiny_bert, "layer": 1, "epochs": 12}}
    folder = tmp_path_factory.mktemp("trained") / "tagger"
    return str(harness.train("tagger", out=folder, data=compression_data, settings=settings))


@pytest.fixture(scope="session")
def cdcp_data(tmp_path_factory):
    """Comments in CDCP's format, in which "because" supports the policy before it."""
    phrases = {"policy": "{} should pay.", "value": "because {} suffer.", "testimony": "I was with {}."}
    folder, generator = tmp_path_factory.mktemp("data") / "cdcp", random.Random(0)
    for part, count in (("train", 40), ("test", 10)):
        (folder / part).mkdir(parents=True)
        for number in range(count):
            units = generator.choices(
                [["policy", "value"], ["testimony"], ["policy"]], [3, 1, 1], k=1 + number % 3
            )
            labels, text, offsets = [label for unit in units for label in unit], "", []
            for label in labels:
                phrase = " " + phrases[label].format(generator.choice(["children", "people", "shops"]))
                offsets.append([len(text), len(text) + len(phrase)])
                text += phrase
            reasons = [[[i, i], i - 1] for i, label in enumerate(labels) if label == "value"]
            annotation = {"prop_labels": labels, "prop_offsets": offsets, "reasons": reasons, "evidences": []}
            (folder / part / f"{part}{number:02}.txt").write_text(text)
            (folder / part / f"{part}{number:02}.ann.json").write_text(json.dumps(annotation))
    return folder.parent


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory, compression_data):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartConfig, BartForConditionalGeneration, BartTokenizerFast

    folder, pieces = tmp_path_factory.mktemp("tiny-bart"), ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train([str(compression_data / "compression" / "train.jsonl")], 400, 2, False, special)
    pieces.save_model(str(folder))
    BartTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
    config = BartConfig(
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
        vocab_size=pieces.get_vocab_size(),
        d_model=48,
        max_position_embeddings=64,
        dropout=0.0,
        init_std=0.1,
    )
    network = BartForConditionalGeneration(config)
    network.generation_config.no_repeat_ngram_size = 3
    network.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def trained_bart(tmp_path_factory, tiny_bart, compression_data):
    budget = {"base_model": tiny_bart, "tuned_layers": None, "epochs": 30, "rate": 4e-3}
    folder = tmp_path_factory.mktemp("trained") / "bart"
    return str(harness.train("bart", out=folder, data=compression_data, settings={"bart": budget}))


@pytest.fixture(scope="session")
def reweighted_settings(tiny_bert, tiny_tagger):
    return {"reweighted": {"model": tiny_bert, "compressor": tiny_tagger}}


@pytest.fixture(scope="session")
def reweighted_bundle(tmp_path_factory, reweighted_settings):
    folder = tmp_path_factory.mktemp("bundles") / "reweighted"
    return harness.export("reweighted", out=folder, task="sample", settings=reweighted_settings)


@pytest.fixture
def interrupt(caplog):
    """A block in which the first log message that starts a certain way acts as Ctrl-C."""

    @contextmanager
    def at(start):
        class Interrupt(logging.Handler):
            def emit(self, record):
                if record.getMessage().startswith(start):
                    raise KeyboardInterrupt

        caplog.set_level(logging.INFO, "harness")
        logging.getLogger("harness").addHandler(handler := Interrupt())
        try:
            with pytest.raises(KeyboardInterrupt):
                yield
        finally:
            logging.getLogger("harness").removeHandler(handler)

    return at


@pytest.fixture(scope="session")
def server():
    """A block in which `harness serve` runs as a real process, on loopback."""

    @contextmanager
    def running(*words, program=Path(sys.executable).parent / "harness"):
        command = [program, "serve", *map(str, words), "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                found = (re.search(r"Serving .* at (\S+)", line) for line in process.stderr)
                yield process, next(filter(None, found))[1]
            finally:
                process.kill()

    return running


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def argkp_data(tmp_path_factory):
    """Both stance corpora in their official layouts. An argument names its key point's word."""
    root, generator = tmp_path_factory.mktemp("data"), random.Random(0)
    (folder := root / "argkp").mkdir()
    points = [("money", 1), ("school", 1), ("shops", -1), ("children", -1)]
    for split in ("train", "dev", "test"):
        tables = {
            "arguments": ["arg_id,argument,topic,stance"],
            "key_points": ["key_point_id,key_point,topic,stance"],
            "labels": ["arg_id,key_point_id,label"],
        }
        for topic in (f"{split}_a", f"{split}_b"):
            for word, side in points:
                tables["key_points"].append(f"{topic}_{word},It is about {word},We should ban {topic},{side}")
            for number in range(21):
                word, side = generator.choice(points)
                text = f"{'often' if side > 0 else 'simply'} {word} should pay {number}"
                tables["arguments"].append(f"{topic}_{number},{text},We should ban {topic},{side}")
                tables["labels"] += [
                    f"{topic}_{number},{topic}_{other},{int(other == word)}"
                    for other, its_side in points
                    if its_side == side and (other == word or generator.random() < 0.7)
                ]
        for name, lines in tables.items():
            (folder / f"{name}_{split}.csv").write_text("\n".join(lines) + "\n")
    (folder := root / "perspectrum").mkdir()
    clusters = [{"pids": [1, 2], "stance_label_3": "SUPPORT"}, {"pids": [3], "stance_label_3": "UNDERMINE"}]
    splits = {1: "train", 466: "train", 2: "dev", 3: "test"}
    files = {
        "dataset_split": splits,
        "perspective_pool": [{"pId": n, "text": t} for n, t in enumerate(["often", "often so", "simply"], 1)],
        "perspectrum_with_answers": [
            {"cId": n, "text": f"{n} is good", "perspectives": clusters} for n in splits
        ],
    }
    for name, content in files.items():
        (folder / f"{name}_v1.0.json").write_text(json.dumps(content))
    return root


@pytest.fixture
def by_words(plugin_file):
    """A matcher and stance system that needs no model. "not" is against, and "weather" is neutral."""
    return plugin_file(
        """
        import re
        import zlib
        from typing import ClassVar

        class ByWords(harness.System):
            kind: ClassVar[str] = "keypoints"
            other_kinds: ClassVar[tuple] = ("stance",)
            threshold: float = 0.5
            grouping_threshold: float = 0.5

            def build(self, context):
                return self

            def classify(self, pairs):
                answers = {"weather": [0.02, 0.01, 0.97], "not": [0.1, 0.9, 0], "simply": [0.1, 0.9, 0]}
                cues = [[answers[word] for word in text.split() if word in answers] for text, _ in pairs]
                return [found[0] if found else [0.9, 0.1, 0] for found in cues]

            def embed(self, statements, topic):
                vectors = np.zeros((len(statements), 4096))
                for vector, text in zip(vectors, (statement.text for statement in statements)):
                    themes = re.findall("parking|library|trees|money|school|shops|children", text.lower())
                    vector[[zlib.crc32(word.encode()) % 4096 for word in themes or [text]]] = 1
                return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

            def match(self, comments, points, topic):
                return self.embed(comments, topic) @ self.embed(points, topic).T

        @harness.hookimpl
        def register_systems(register):
            register("by_words", ByWords())
        """,
        "by_words.py",
    )


@pytest.fixture
def endpoint(monkeypatch, empty_cache):
    """An OpenAI-compatible mock on loopback. Its `answer` gives a reply's text, or a status and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(body | {"key": self.headers["Authorization"], "path": self.path})
            status, headers, usage = 200, {}, {"prompt_tokens": 10, "completion_tokens": 3}
            if "input" in body:
                vectors = [[text.count(letter) for letter in "aeiou "] for text in body["input"]]
                content = {"data": [{"index": i, "embedding": own} for i, own in enumerate(vectors)][::-1]}
            elif isinstance(answer := mock.answer(body["messages"][-1]["content"]), str):
                content = {"choices": [{"message": {"role": "assistant", "content": answer}}], "usage": usage}
            else:
                (status, headers), content = (
                    answer,
                    {"error": f"content_filter, {self.headers['Authorization']}"},
                )
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        mock = SimpleNamespace(url=f"http://127.0.0.1:{http.server_port}/v1", requests=[])
        mock.answer = lambda question: json.dumps({"score": len(question) % 10 / 10})
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield mock
        http.shutdown()


@pytest.fixture
def compiled():
    """The text of the PDF that LaTeX makes of some tables, which must fit a page with 2.5 cm margins."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not on the path")

    def compile_(tables):
        preamble = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{16cm}\hoffset=-2cm"
        Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{tables}\end{{document}}")
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, input=""
        )
        assert done.returncode == 0, done.stdout
        assert "Overfull \\hbox" not in done.stdout
        return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)

    return compile_
