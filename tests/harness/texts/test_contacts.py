import pytest

from harness.texts.contacts import masked


@pytest.mark.parametrize(
    "number", ["07700 900123", "+44 (0)20 7946 0018", "(202) 555-0143", "01.99.00.12.34", "030/23125 000"]
)
def test_a_telephone_number_is_masked(number):
    assert masked(f"Ring {number}, or not.") == "Ring [telephone number], or not."


@pytest.mark.parametrize("address", ["a.b+c@example.org", "o'neil (at) example.org"])
def test_an_email_address_is_masked(address):
    assert masked(f"Write to {address}.") == "Write to [email address]."


@pytest.mark.parametrize(
    "text", ["It cost £12500000.", "In 2019-2024", "On 2024-03-01", "9.00 - 17.30", "1,250,000"]
)
def test_other_numbers_stay(text):
    assert masked(text) == text
