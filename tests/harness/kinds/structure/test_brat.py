from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.kinds.structure.corpora.brat import read_brat, read_document
from harness.kinds.structure.corpora.splitting import split_graph

TEXT = "Title\nBan cars. They pollute. Some need them."
SPANS = [("Claim", 6, 15), ("Premise", 16, 29), ("Premise", 30, 45)]


def write_document(stem, saved=TEXT, shift=0):
    lines = [f"T{n}\t{kind} {a + shift} {b + shift}\t{TEXT[a:b]}" for n, (kind, a, b) in enumerate(SPANS, 1)]
    lines += [
        "A1\tStance T1 For",
        "R1\tsupports Arg1:T2 Arg2:T1\t",
        "R2\tattacks Arg1:T3 Arg2:T1",
        "#1\tNote T1\tx",
    ]
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".txt").write_bytes(saved.encode())
    stem.with_suffix(".ann").write_bytes("\r\n".join(reversed(lines)).encode("utf-8-sig"))
    return stem.with_suffix(".txt"), stem.with_suffix(".ann")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("shift", [0, 1, 2])
def test_brat_offsets_may_count_a_mark_or_carriage_returns(mark, end, shift):
    graph = read_document(*write_document(Path("a"), mark + TEXT.replace("\n", end), shift))
    assert [(p.type, graph.text[p.start : p.end]) for p in graph.propositions] == [
        (k, TEXT[a:b]) for k, a, b in SPANS
    ]
    assert graph.links == (harness.Link(1, 0, "supports"), harness.Link(2, 0, "attacks"))


def test_a_span_that_differs_from_its_quotation_is_refused():
    with pytest.raises(
        harness.UsageError, match=r"line 6 quotes 'They pollute\.', but a\.txt has 'They delight\.'"
    ):
        read_document(*write_document(Path("a"), TEXT.replace("pollute", "delight")))


@pytest.mark.slow
def test_parsers_learn_a_brat_corpuss_own_labels(fixtures):
    for number in range(14):
        write_document(Path("essays", "train" if number < 12 else "test", str(number)))
    encoder = str(fixtures / "trained-v1" / "encoder")
    settings = {
        "plba_fast": {"encoder_model": encoder, "folds": 1, "batch": 2},
        "svm_strict": {"vectors": encoder, "epochs": 5, "c": 10},
    }
    result = harness.run("plba_fast,svm_strict,previous", task="brat", data="essays", settings=settings)
    metrics = {entry.system: entry.metrics for entry in result.tasks["brat:essays"].entries}
    assert [metrics[name]["link_f1"] for name in ("plba_fast", "svm_strict", "previous")] == [100, 100, 50]
    assert metrics["plba_fast"]["link_f1_attacks"] == metrics["plba_fast"]["type_f1_Claim"] == 100


def test_the_ends_of_a_link_go_by_their_names():
    text_file, annotations = write_document(Path("a"))
    expected = read_document(text_file, annotations)
    annotations.write_bytes(annotations.read_bytes().replace(b"Arg1:T2 Arg2:T1", b"Arg2:T1 Arg1:T2"))
    assert read_document(text_file, annotations) == expected


def test_a_file_past_the_limit_is_refused_unread():
    text_file, annotations = write_document(Path("a"))
    with text_file.open("ab") as file:
        file.truncate(10**7 + 1)
    with pytest.raises(harness.UsageError, match=r"a\.txt has more than 10,000,000 bytes"):
        read_document(text_file, annotations)


def write_corpus(longest, end, line="Buses are late.", encoding="utf-8"):
    for number in range(12):
        (folder := Path("buses", "train" if number < 10 else "test")).mkdir(parents=True, exist_ok=True)
        count, step = longest if number == 0 else 3, len(line + end)
        spans = [f"T{n}\tClaim {n * step} {n * step + len(line)}\t{line}\n" for n in range(count)]
        (folder / f"{number}.txt").write_text((line + end) * count, encoding)
        (folder / f"{number}.ann").write_text("".join(spans) + "R1\tsupports Arg1:T1 Arg2:T0\n", encoding)


@pytest.mark.parametrize(
    ("end", "kept", "warning"), [("\n", 401, "is split into 2"), (" ", 0, "is left out")]
)
def test_a_long_document_does_not_stop_the_corpus(caplog, end, kept, warning):
    write_corpus(401, end)
    assert not harness.run("previous", task="brat", data="buses").failures
    assert warning in caplog.text
    corpus = read_brat(Path("buses"))
    assert sum(len(graph.propositions) for graph in (*corpus.train, *corpus.dev)) == 27 + kept


def test_a_corpus_may_name_its_encoding_but_no_column():
    write_corpus(3, "\n", line := "Шум ждёт.", "cp1251")
    assert read_brat(Path("buses"), "cp1251").test[0].text.startswith(line)
    with pytest.raises(harness.UsageError, match="--columns is for tables"):
        harness.run("previous", task="brat", data="buses", encoding="cp1251", columns="text")


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 4), min_size=2, max_size=8), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_splitting_keeps_the_text_the_spans_and_the_links_within_paragraphs(sizes, end):
    text, spans, links = "", [], []
    for size in sizes:
        links += [harness.Link(len(spans) + n, len(spans)) for n in range(1, size)]
        for _ in range(size):
            spans.append(harness.Proposition(len(text), len(text := f"{text}No {len(spans)}. ") - 1, "Claim"))
        text += end
    pieces = split_graph(graph := harness.ArgumentGraph("a", text, tuple(spans), tuple(links)), most=4)

    def content(*graphs):
        quoted = [[g.text[span.start : span.end] for span in g.propositions] for g in graphs]
        linked = [
            (q[link.source], q[link.target]) for g, q in zip(graphs, quoted, strict=True) for link in g.links
        ]
        return "".join(g.text for g in graphs), [text for texts in quoted for text in texts], linked

    assert content(*pieces) == content(graph)
    assert max(len(piece.propositions) for piece in pieces) <= 4
