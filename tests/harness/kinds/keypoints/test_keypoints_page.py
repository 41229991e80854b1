"""The report in headless Chromium."""

from pathlib import Path

import pytest

import harness

# Cleaning takes out the usual tags of text, but not these.
HOSTILE = "</script></title><svg/onload=document.title='taken'>{{ 7*7 }}"
ROWS = [
    ("We need more parking.", "north", 1),
    (f"The parking {HOSTILE} is bad. Plant trees along the river.", HOSTILE, 1),
    ("The café has no parking at all.", "north", 1),
    ("More trees would be welcome.", "south", 1),
    ("We do not need more parking.", "south", 1),
    ("More parking will not help " + "x" * 300, "south", 1),
    ("Nobody else mentions the swimming pool.", "south", 1),
    ("A rejected remark about parking.", "south", -1),
    ("n/a", "south", 1),
]


@pytest.fixture
def open_page(browser, by_words):
    rows = [
        {"text": text, "ward": ward, "moderated": moderated, "votes": 2} for text, ward, moderated in ROWS
    ]
    options = {"by": "ward", "author": "ward", "weight": "votes", "exclude": ["moderated=-1"]}
    harness.keypoints(rows, system=by_words, topic=f"We should spend {HOSTILE}", **options).save(
        "report.html"
    )

    def opened(**options):
        page, events = browser.new_page(offline=True, **options), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", lambda error: events.append(error))
        page.on("console", lambda message: events.append(message.text))
        page.goto(address := Path("report.html").resolve().as_uri())
        assert events == [address]
        return page

    return opened


def test_the_bars_show_each_sides_points_with_their_counts(open_page):
    page = open_page()
    assert page.locator(".side.pro .counts").all_inner_texts() == [
        "3 comments · 2 people · votes: 6",
        "2 comments · 2 people · votes: 4",
    ]
    assert page.locator(".side.con .counts").all_inner_texts() == ["2 comments · 1 person · votes: 4"]
    longest, shorter = (bar.bounding_box()["width"] for bar in page.locator(".side.pro .bar span").all())
    assert shorter / longest == pytest.approx(2 / 3, abs=0.01)
    cells = page.locator(".breakdown .pro tr").nth(1).locator("td")
    assert cells.all_inner_texts() == ["0 (0%)", "2 (100%)", "1 (100%)"]


def test_hostile_text_stays_text(open_page):
    page = open_page()
    page.get_by_role("button", name="Open all").click()
    assert (page.title(), page.locator("svg").count()) == (f"We should spend {HOSTILE}", 0)
    assert page.locator("mark").all_inner_texts() == [
        f"The parking {HOSTILE} is bad.",
        "Plant trees along the river.",
    ]


def test_a_point_opens_and_the_search_finds_quotations(open_page):
    page = open_page()
    assert page.locator("li:visible").count() == 0
    page.locator(".point summary").first.click()
    assert page.locator("li:visible").count() == 3
    page.get_by_role("searchbox").fill("CAFE parking")
    assert page.locator("li:visible q").all_inner_texts() == [ROWS[2][0]]
    page.get_by_role("searchbox").fill("")
    assert page.locator(".point:visible").count() == 3


def test_it_says_what_was_left_and_quotes_nothing_that_was_rejected(open_page):
    page = open_page()
    assert page.locator(".unassigned q").all_text_contents() == [ROWS[6][0]]
    assert "Excluded, as moderated=-1: 1 row" in page.locator("main").inner_text()
    assert "rejected remark" not in page.content()
    assert "No benchmark figures" in page.locator("footer").inner_text()


def test_it_fits_a_phone_and_prints_a_quotation_for_each_point(open_page):
    page = open_page(viewport={"width": 340, "height": 700})
    page.get_by_role("button", name="Open all").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_role("button", name="Close all").click()
    page.emulate_media(media="print")
    assert (page.locator(".example:visible").count(), page.get_by_role("searchbox").is_visible()) == (
        3,
        False,
    )
