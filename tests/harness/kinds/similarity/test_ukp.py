import csv
import io

import pytest

from harness import UsageError
from harness.kinds.similarity.corpora.ukp import read_ukp


@pytest.fixture
def pairs(ukp_data):
    path = ukp_data / "ukp" / "UKP_ASPECT.tsv"
    path.write_text(path.read_text().replace("A uniform saves", '"A café uniform saves'), encoding="utf-8")
    return path


def with_every_cell_quoted(text):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(
        line.split("\t") for line in text.splitlines()
    )
    return buffer.getvalue().encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: text.replace("topic", "A title\nTopic", 1).encode(),
        with_every_cell_quoted,
    ],
)
def test_the_way_a_file_was_saved_does_not_matter(pairs, save):
    clean = read_ukp(pairs.parent)
    assert clean.examples[0].pair.first.startswith('"A café')
    pairs.write_bytes(save(pairs.read_text(encoding="utf-8")))
    assert read_ukp(pairs.parent) == clean


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace("\tHS", "\tXX", 1), "line 2 is damaged: the label 'XX'"),
        (lambda text: text.replace("\tHS", "", 1), "line 2 is damaged: it has no label"),
        (lambda text: "\n".join(text.split("\n")[:40]), "is incomplete"),
        (lambda text: "", "no tab-separated header"),
    ],
)
def test_damage_is_named(pairs, damage, message):
    pairs.write_text(damage(pairs.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        read_ukp(pairs.parent)


def test_quotation_marks_are_text_even_if_they_look_like_csv_quoting(ukp_data):
    path, text = ukp_data / "ukp" / "UKP_ASPECT.tsv", '"They said ""no""."'
    path.write_text(path.read_text() + f"Zoos\t{text}\tplain\tNS\n")
    assert read_ukp(path.parent).examples[-1].pair.first == text
