import pytest

import harness
from harness.kinds.similarity.corpora.afs import read_afs

ROWS = ["regression_label,postId_1,sentence_2,sentence_1", '1.5,7,"Yes, it is",caf\xe9 \x9d', "4,8,c,d"]


def write(folder, rows=ROWS, end="\r", encoding="latin-1"):
    for topic in ("DP", "GC", "GM"):
        (folder / f"ArgPairs_{topic}.csv").write_bytes(end.join(rows).encode(encoding))
    return folder


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r", "\r\n", "\n\n"])
def test_the_files_are_read_however_they_were_saved(tmp_path, end, encoding):
    first, second, *rest = read_afs(write(tmp_path, end=end, encoding=encoding))
    assert first == harness.LabelledPair(
        harness.Pair("caf\xe9 \x9d", "Yes, it is", "Death penalty"), False, 1.5
    )
    assert (second.similar, len(rest)) == (True, 4)


@pytest.mark.parametrize("row", ["nan,8,c,d", "9,8,c,d", "4,8,c", "high,8,c,d"])
def test_a_damaged_row_is_named(tmp_path, row):
    with pytest.raises(harness.UsageError, match=r"ArgPairs_DP\.csv, line 4"):
        read_afs(write(tmp_path, [*ROWS, row]))


def test_a_missing_corpus_says_where_to_get_it():
    with pytest.raises(harness.UsageError, match=r"Get ArgPairs_DP\.csv, .* from https://"):
        harness.run("random", task="afs")


def test_the_real_corpus_is_recognised(real_data):
    assert list(harness.run("random", task="afs", data=real_data).tasks) == ["afs"]
