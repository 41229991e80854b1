"""Corrections, samples, and the intervals that they give."""

import csv
import random
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

import harness

CLAIM = "The town should spend more"
POINTS = [{"id": "P", "text": "We need parking"}, {"id": "T", "text": "Plant trees"}]
GIVEN = {"topic": CLAIM, "points": POINTS}
COMMENTS = [
    "We need more parking.",
    "The town lacks parking.",
    "Plant trees along the river.",
    "Some trees would give shade.",
    "Drivers circle for hours.",
]


def ids(rows):
    return [sorted(point["id"] for point in row["points"]) for row in rows]


def edit(name, title, changes):
    book = openpyxl.load_workbook(name)
    columns = {cell.value: cell.column for cell in book[title][1]}
    for (row, column), value in changes.items():
        book[title].cell(row, columns[column]).value = value
    book.save(name)


@pytest.fixture
def find(by_words):
    return lambda source=COMMENTS, **options: harness.keypoints(source, system=by_words, **options)


def test_a_label_holds_for_every_row_with_its_text_and_a_blank_cell_is_no_label(find):
    checked = [
        {"text": COMMENTS[4], "stance": "", "points": "P;T"},
        {"text": COMMENTS[0], "stance": "Against", "points": ""},
        {"text": COMMENTS[2], "stance": "", "points": "none"},
    ]
    rows = find([*COMMENTS, COMMENTS[4]], checked=checked, count=0, **GIVEN)
    assert ids(rows) == [["P"], ["P"], [], ["T"], ["P", "T"], ["P", "T"]]
    assert [row["stance"] for row in rows] == ["con", *["pro"] * 5]


@pytest.mark.parametrize(
    ("label", "message"), [({"points": "X"}, "the id 'x'"), ({"stance": "so-so"}, "so-so")]
)
def test_a_wrong_label_is_named_before_any_model_loads(label, message):
    with pytest.raises(harness.UsageError, match=f"(?i){message}"):
        harness.keypoints(COMMENTS, system="none", checked=[{"text": COMMENTS[0], **label}], **GIVEN)


@pytest.mark.parametrize("is_saved_again", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_workbook_s_rows_are_corrected_in_the_list_or_in_a_point_s_column(find, sheet, is_saved_again):
    find(count=0, **GIVEN).save(name := "out.xlsx")
    edit(name, "Rows", {(6, "points"): "P", (4, "point T: Plant trees"): 0, (2, "stance"): "con"})
    if is_saved_again:
        if not (office := shutil.which("soffice")):
            pytest.skip("LibreOffice is not on the path")
        profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
        subprocess.run(
            [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "again", name], check=True
        )
        name = "again/out.xlsx"
    # The corrections last through a workbook that was written with them.
    for source in (name, "next.xlsx"):
        (rows := find(topic=CLAIM, points=source, checked=source, count=0)).save("next.xlsx")
        assert (ids(rows), rows[0]["stance"]) == ([["P"], ["P"], [], ["T"], ["P"]], "con")
    assert [row["comments"] for row in sheet("next.xlsx", "Points")] == [3, 1]


def test_the_workbook_is_laid_out_for_work(find):
    find([{"text": text, "votes": "12", "code": "007"} for text in COMMENTS]).save("out.xlsx")
    rows = openpyxl.load_workbook("out.xlsx")["Rows"]
    assert (rows.freeze_panes, rows["B2"].value, rows["C2"].value) == ("A2", 12, "007")
    assert rows.column_dimensions["A"].width > rows.column_dimensions["B"].width


def test_a_deleted_point_stays_deleted_and_late_responses_change_no_id(find, sheet, caplog):
    find(topic=CLAIM).save("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book["Points"].delete_rows(2)
    book.save("out.xlsx")
    (kept,) = sheet("out.xlsx", "Points")
    late = ["The library is too small.", "Our library needs books.", "Open the library late."]
    for _ in range(2):
        find([*COMMENTS, *late], topic=CLAIM, points="out.xlsx").save("out.xlsx")
        listed = {row["id"]: row["text"] for row in sheet("out.xlsx", "Points")}
        assert (listed.pop(kept["id"]), [text in late for text in listed.values()]) == (kept["text"], [True])
    assert "--sheet" not in caplog.text


def test_a_workbook_from_before_the_record_sheet_can_be_given_back(find, fixtures):
    """It was written from these comments. Its point on trees was then deleted."""
    rows = find(topic=CLAIM, points=fixtures / "workbook-v1.xlsx")
    assert [[point["text"] for point in row["points"]] for row in rows] == [[COMMENTS[1]]] * 2 + [[]] * 3


@pytest.fixture
def survey():
    """Each text, with its true side and points. The model takes a third of those against for supporters."""
    generator, truth = random.Random(0), {}
    for number in range(300):
        is_against, theme = generator.random() < 0.6, generator.choice(["parking", "trees", "drivers"])
        cue = "not" if is_against and generator.random() < 2 / 3 else "quite"
        points = {"parking": "P", "drivers": "P", "trees": "T"}[theme]
        truth[f"Street {number} has {cue} enough {theme}."] = ("con" if is_against else "pro", points)
    return truth


def labelled(truth, size, **options):
    lines = harness.sample([*truth], size=size, **GIVEN, **options)
    return [{**line, "stance": truth[line["text"]][0], "points": truth[line["text"]][1]} for line in lines]


def estimated(question):
    figures = question["sides"] | {point["id"]: point for point in question["points"]}
    return {name: (each["low"], each["estimate"], each["high"]) for name, each in figures.items()}


def test_a_sample_is_blind_repeatable_and_the_same_for_a_sorted_file(survey):
    def drawn(texts, **options):
        return [*harness.sample(texts, size=20, **GIVEN, **options)]

    lines = drawn([*survey])
    assert {(line["stance"], line["points"], line["drawn"]) for line in lines} == {("", "", "yes")}
    assert lines == drawn(sorted(survey)) != drawn([*survey], seed=1)


def test_a_sample_corrects_the_counts_and_a_census_makes_them_exact(survey, summary):
    truth = {name: sum(name in labels for labels in survey.values()) for name in ("pro", "con", "P", "T")}
    question = summary([*survey], checked=labelled(survey, 100), count=0, **GIVEN)
    assert question["sides"]["pro"]["count"] > estimated(question)["pro"][2]
    for name, (low, _, high) in estimated(question).items():
        assert low <= truth.get(name, 0) <= high < low + 70
    census = estimated(summary([*survey], checked=labelled(survey, 300), count=0, **GIVEN))
    assert census == {name: (truth.get(name, 0),) * 3 for name in census}


def test_corrections_that_were_picked_by_hand_bias_no_estimate(survey, summary):
    sample = labelled(survey, 60)
    picked = [{"text": text, "stance": side} for text, (side, _) in survey.items() if side == "con"]
    plain, corrected = (summary([*survey], checked=c, count=0, **GIVEN) for c in (sample, sample + picked))
    assert estimated(plain) == estimated(corrected)
    assert corrected["sides"]["con"]["count"] == len(picked) > plain["sides"]["con"]["count"]
    assert estimated(summary([*survey], checked=picked, count=0, **GIVEN))["con"] == (None,) * 3


def test_a_sample_gives_no_interval_where_it_no_longer_fits(survey, summary):
    sample = labelled(survey, 40)
    question = summary([*survey, "A late word on parking."], checked=sample, count=0, **GIVEN)
    assert {*estimated(question).values()} == {(None,) * 3}
    assert "no longer fits" in question["caveats"][0]

    points = [POINTS[0], {"id": "T", "text": "Fell the trees"}, {"id": "L", "text": "Save the library"}]
    question = summary([*survey], checked=sample, count=0, topic=CLAIM, points=points)
    assert {name for name, (low, _, _) in estimated(question).items() if low is None} == {"T", "L"}


def test_a_sample_s_file_survives_sorting_and_another_encoding(survey, summary):
    sample = labelled(survey, 40)
    with Path("checked.csv").open("w", newline="", encoding="utf-16") as file:
        writer = csv.DictWriter(file, [*sample[0]][::-1], delimiter=";")
        writer.writeheader()
        writer.writerows(sorted(sample, key=lambda line: line["text"]))
    assert summary([*survey], checked="checked.csv", **GIVEN) == summary([*survey], checked=sample, **GIVEN)


def test_a_checked_file_of_version_1_still_gives_intervals(summary, fixtures):
    question = summary(COMMENTS, checked=fixtures / "checked-v1.csv", count=0, **GIVEN)
    assert estimated(question)["P"] == (3, 3, 3)
