import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import harness
from harness import Pair
from harness.kinds.similarity.corpora.ukp import read_sample

EXAMPLES = read_sample().examples
PAIRS = [example.pair for example in EXAMPLES]


def test_tfidf_agrees_with_scikit_learn(sentences):
    scorer, cosines = harness.build("tfidf"), []
    scorer.fit(EXAMPLES, [])
    for options in ({}, {"analyzer": "char_wb", "ngram_range": (3, 5)}):
        vectoriser = TfidfVectorizer(sublinear_tf=True, **options).fit(sentences)
        first, second = (
            vectoriser.transform([getattr(p, side) for p in PAIRS]) for side in ("first", "second")
        )
        cosines.append((first @ second.T).diagonal())
    assert scorer.score(PAIRS) == pytest.approx(np.mean(cosines, axis=0), abs=0.01)


def test_tfidf_counts_new_words_and_takes_empty_text():
    scorer = harness.build("tfidf")
    scorer.fit(EXAMPLES, [])
    assert scorer.score([Pair("zyzzyva", "Zyzzyva"), Pair("", "word")]) == pytest.approx([1, 0])
    assert len(scorer.score([])) == 0


def test_tfidf_is_not_marked_supervised():
    assert not harness.run("tfidf", task="sample").tasks["sample"].entries[0].supervised


def test_a_random_score_depends_on_the_seed_and_the_pair_alone():
    scores = harness.build("random").score(PAIRS)
    assert harness.build("random").score(PAIRS[:5:-1]).tolist() == scores[:5:-1].tolist()
    assert (harness.build("random", seed=1).score(PAIRS) != scores).all()


def test_tfidf_takes_its_idf_from_the_whole_file_however_it_is_batched(monkeypatch):
    (fitted := harness.build("tfidf")).fit(EXAMPLES, [])
    monkeypatch.setattr("harness.commands.apply._BATCH_ROWS", 7)
    assert [row["score"] for row in harness.score(PAIRS, system="tfidf")] == pytest.approx(
        fitted.score(PAIRS), abs=1e-6
    )
    assert harness.build("tfidf").score(PAIRS) == pytest.approx(fitted.score(PAIRS))
