import pytest

import harness

POOL = ["Save the swimming pool.", "Save our swimming pool!", "The swimming pool must stay."]
BUSES = ["Night buses run late.", "Night buses are always late."]


def clusters(source, **options):
    return [row["cluster"] for row in harness.cluster(source, **{"system": "tfidf", **options})]


@pytest.fixture(params=["sparse", "pairs", "dense"])
def system(request, overlap, plugin_file):
    bag = """
        class Bag(harness.System):
            def build(self, context):
                return self

            def embed(self, texts):
                words = ("town", "pool", "buses", "Save", "are", "!")
                counts = np.array([[text.count(word) for word in words] for text in texts])
                counts *= [1, 3, 3, 1, 1, 1]
                return counts / np.linalg.norm(counts, axis=1, keepdims=True)

        @harness.hookimpl
        def register_systems(register):
            register("bag", Bag())
        """
    return (
        plugin_file(bag) if request.param == "dense" else {"sparse": "tfidf", "pairs": overlap}[request.param]
    )


def test_count_gives_so_many_groups(system):
    texts = [*BUSES, "n/a", *POOL, POOL[0]]
    assert clusters(texts, system=system, count=1) == [1, 1, None, 1, 1, 1, 1]
    assert clusters(texts, system=system, count=2) == [2, 2, None, 1, 1, 1, 1]
    assert clusters(texts, system=system, count=50) == [2, 3, None, 1, 4, 5, 1]


def test_a_stray_text_does_not_use_up_the_count():
    texts = [f"{text} {n}" for text in ("We want a pool", "We want more buses") for n in range(10, 20)]
    found = clusters([*texts, "Zebras!"], count=2)
    assert len({*found[:10]}) == len({*found[10:20]}) == 1
    assert found[0] != found[10]


def test_texts_that_a_system_cannot_tell_apart_stay_together():
    assert clusters(["Tax it", "TAX IT", "tax it"], count=3) == [1, 1, 1]


@pytest.mark.parametrize("cut", [{"threshold": -1}, {"count": 1}])
def test_topics_share_no_group(system, cut):
    topics = ["town", "<b>town</b> ", "", "town hall", "town hall", "town hall"]
    rows = [{"Topic": topic, "text": POOL[n % 2]} for n, topic in enumerate(topics)]
    assert clusters(rows, system=system, **cut) == [2, 2, 3, 1, 1, 1]
    assert clusters(rows, system=system, topic="town", **cut) == [1, 1, 1, 2, 2, 2]


def test_a_column_of_topics_does_what_the_option_does(bundles, sentences):
    options = {"system": bundles / "embedder", "threshold": 0.998}
    rows = [{"topic": "money", "text": text} for text in sentences[:40]]
    assert clusters(rows, **options) == clusters(sentences[:40], topic="money", **options)
    assert clusters(rows, **options) != clusters(sentences[:40], **options)


def test_texts_in_a_column_named_topic_are_not_their_own_topics():
    assert clusters([{"topic": text} for text in POOL + BUSES], columns="topic", count=2) == [1, 1, 1, 2, 2]


def test_each_group_is_shown_with_its_topic(cli):
    given = "topic,text\nsport,Save the pool.\ntax,Save the pool.\ntax,Cut the rates.\n"
    done = cli("cluster", "-", "--system", "tfidf", "--count", 1, input=given)
    assert done.stdout == (
        'Group 1, size 2, on "tax": Save the pool.\n  - Cut the rates.\n\n'
        'Group 2, size 1, on "sport": Save the pool.\n'
    )
    assert "'topic' has 2 topics" in done.stderr


@pytest.mark.parametrize("cut", [{"count": 0}, {"count": 2.5}, {"count": 1001}, {"count": 2, "threshold": 0}])
def test_a_wrong_count_is_refused(cut):
    with pytest.raises(harness.UsageError, match="--count"):
        clusters(POOL, **cut)
