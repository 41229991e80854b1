import pytest

from harness.texts.placeholders import is_placeholder

PLACEHOLDERS = """n/a | N.A. | NA | #N/A | None. | (none) | nil | Nothing to add, thanks | No comment
| No further comments. | Not applicable | I don\u2019t know | [deleted] | - | ... | ??? | xxx | TBD
| None at this time | See attached file(s) | Please see the attached letter. | Comments attached
| Attached please find our comments. | see attachment 2 | See PDF | As above | Same as previous answer
| See the attached comments from the Valley Traders Association."""
COMMENTS = """No. | Yes | Yes, do it | No thanks | Agreed | +1 | $15 | 👍 | 不 | Nothing works. | No cars
| None of this helps. | Test the water | No. See attached. | See the attached photo of the flooded road
| Above all, fix roads | I am attached to the pool | Please | Thank you | No idea is worse | Do nothing"""


def listed(texts):
    return [text.strip() for text in texts.split("|")]


@pytest.mark.parametrize("text", listed(PLACEHOLDERS))
def test_a_placeholder_is_known(text):
    assert is_placeholder(text)


@pytest.mark.parametrize("text", listed(COMMENTS))
def test_a_short_comment_is_no_placeholder(text):
    assert not is_placeholder(text)
