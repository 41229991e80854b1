import gzip
import json

import pytest

from harness import UsageError
from harness.kinds.compression import google


def test_the_official_file_gives_disjoint_splits(tmp_path):
    numbers = [*range(1100), 5, 1050]
    records = [{"graph": {"sentence": f"Item {n} é."}, "compression": {"text": f"{n}"}} for n in numbers]
    text = "\n\n".join(json.dumps(record, indent=2, ensure_ascii=False) for record in records)
    (tmp_path / "comp-data.eval.json.gz").write_bytes(gzip.compress(text.encode()))
    splits = [read(tmp_path) for read in (google.read_test, google.read_train, google.read_dev)]
    assert list(map(len, splits)) == [1000, 80, 20]
    assert len({item.sentence for split in splits for item in split}) == 1100


@pytest.mark.parametrize("content", ['{"sentence": "a", "compression": "a"}\n{"sen', '{"sentence": "a"}', ""])
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "test.jsonl").write_text(content)
    with pytest.raises(UsageError, match=r"test\.jsonl is (damaged|empty)"):
        google.read_test(tmp_path)


def test_a_test_sentence_is_never_trained_on_however_it_is_spaced(tmp_path):
    sentences = {"test": ["Rents rose, again."], "train": ["Rents  rose , again.", "One.", "Two.", "Three."]}
    for name, texts in sentences.items():
        lines = (json.dumps({"sentence": text, "compression": text}) for text in texts)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    assert [item.sentence for item in google.read_train(tmp_path)] == ["One.", "Two."]
