import pytest

import harness

ENCODER = """
import random, re

class Mine:
    def encode(self, texts):
        return [self.tokens(text, texts) for text in texts]

    def tokens(self, text, batch):
        offsets = np.array([(0, 0), *(word.span() for word in re.finditer(r"\\S+", text))])
        vectors = np.sin(offsets @ [[1, 2, 3], [4, 5, 7]] + 1.0)
        {fault}
        return harness.Tokens(vectors, offsets)

@harness.hookimpl
def register_encoders(register):
    register("mine", Mine)
"""


def failed(file):
    return {result.check for result in harness.check_plugin(file) if result.fault}


@pytest.mark.parametrize(
    ("fault", "checks"),
    [
        ("pass", set()),
        ("offsets = offsets[1:]", {"shapes and offsets"}),
        ("offsets = np.minimum(offsets + 1, len(text) + 1)", {"shapes and offsets"}),
        ("vectors += random.random()", {"determinism", "batch independence"}),
        ("vectors += len(batch)", {"batch independence"}),
        ("text[0]", {"empty text"}),
        ("vectors, offsets = vectors[:512], offsets[:512]", {"long text"}),
    ],
)
def test_each_fault_fails_its_own_check(plugin_file, cli, fault, checks):
    file = plugin_file(ENCODER.format(fault=fault))
    assert failed(file) == checks
    assert cli("plugins", "check", file).exit_code == bool(checks)


def test_the_pytest_helper_names_the_fault(plugin_file):
    with pytest.raises(AssertionError, match="encoder mine, empty text: IndexError"):
        harness.assert_plugin(plugin_file(ENCODER.format(fault="text[0]")))


@pytest.mark.parametrize(("saved", "checks"), [("self.level", set()), ("0.1", {"saving and loading"})])
def test_what_is_saved_must_be_what_was_learnt(plugin_file, saved, checks):
    code = f"""
        from pathlib import Path

        class Scorer:
            def fit(self, train, dev):
                self.level = sum(example.similar for example in train) / len(train)

            def score(self, pairs):
                return [self.level * self.times] * len(pairs)

            def save(self, folder):
                (folder / "level").write_text(str({saved}))

        class Mine(harness.System):
            model: str | None = None
            times: float = 1

            def build(self, context):
                (scorer := Scorer()).times = self.times
                scorer.level = self.model and float(Path(self.model, "level").read_text())
                return scorer

            def train(self, context, train, dev, folder):
                (scorer := Scorer()).fit(train, dev)
                scorer.save(folder)

        @harness.hookimpl
        def register_systems(register):
            register("mine", Mine(times=2))
    """
    assert failed(plugin_file(code)) == checks


@pytest.mark.parametrize(
    ("scores", "checks"),
    [
        ("shared / np.maximum(all_words, 1)", set()),
        ("shared / max(shared.max(), 1)", {"batch independence"}),
        ("[int(a) / int(b) for a, b in zip(shared, all_words)]", {"empty text"}),
    ],
)
def test_a_lexical_scorers_faults_show(plugin_file, scores, checks):
    code = f"""
        class Mine(harness.System):
            def build(self, context):
                return self

            def score(self, pairs):
                sets = [(set(p.first.split()), set(p.second.split())) for p in pairs]
                shared, all_words = np.array([(len(a & b), len(a | b)) for a, b in sets]).T
                return {scores}

        @harness.hookimpl
        def register_systems(register):
            register("mine", Mine())
    """
    assert failed(plugin_file(code)) == checks


@pytest.mark.parametrize("name", ["mean", "previous", "tfidf", "random"])
def test_built_ins_keep_the_contract(name):
    assert failed(name) == set()


@pytest.mark.parametrize(
    ("kind", "method", "message"),
    [
        ("pooler", "pool(self, vectors, weights): return vectors[0] * np.nan", "NaN"),
        ("pooler", "pool(self, vectors, weights): return vectors", "not one vector"),
        ("encoder", "encode(self, texts): return texts", "wrong type"),
        ("compressor", "compress(self, texts): return [[(0, 999)] for _ in texts]", "kept (0, 999)"),
        (
            "structure_predictor",
            "predict(self, graphs): return [harness.ArgumentGraph(g.id, g.text, tuple(harness.Proposition("
            "p.start, p.end, 'fact') for p in g.propositions), (harness.Link(0, 99),)) for g in graphs]",
            "links 0 to 99",
        ),
    ],
)
def test_in_a_run_a_fault_names_the_plugin(plugin_file, cli, fixtures, cdcp_data, kind, method, message):
    file = plugin_file(
        f"""
        class Faulty:
            def fit(self, train, dev): pass
            def {method}

        @harness.hookimpl
        def register_{kind}s(register):
            register("faulty", Faulty)
        """
    )
    words = ["--set", "faulty.encoder=static", "--set", f"faulty.model={fixtures / 'trained-v1' / 'encoder'}"]
    words = {"structure_predictor": ["--data", cdcp_data], "encoder": ["--task", "sample"]}.get(
        kind, ["--task", "sample", *words]
    )
    done = cli("run", "--plugins", file, *words)
    assert (done.exit_code, done.stdout) == (1, "")
    assert "'faulty' of my_idea.py" in done.stderr
    assert message in done.stderr
