import pytest

from harness import Compression, word_f1
from harness.kinds.compression.task import CompressionTask


def test_a_repeated_word_counts_as_often_as_the_reference_has_it_and_counts_are_pooled():
    assert word_f1(["The dog, the cat.", "run"], ["the dog", "run far"]) == pytest.approx(200 * 3 / (5 + 4))


def test_scores_come_from_the_kept_spans(tmp_path):
    class FirstWord:
        def compress(self, texts):
            return [[(0, text.index(" "))] for text in texts]

    items = [Compression("dogs bark!", "dogs bark"), Compression("oh so nice", "nice")]
    task = CompressionTask("compression", tmp_path, items)
    metrics = task.score(task.predict(FirstWord, "test").rows, "test").metrics
    assert metrics == pytest.approx(
        {"word_f1": 40, "precision": 50, "recall": 100 / 3, "ratio": 30, "reference_ratio": 65}
    )
