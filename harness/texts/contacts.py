"""Email addresses and telephone numbers, which a page that is passed on must not show."""

import re

_EMAIL = re.compile(r"(?<![\w.+'%-])[\w.+'%-]+ ?(?:@|[(\[]at[)\]]) ?[\w-]+(?:\.[\w-]+)+", re.IGNORECASE)
# A library's rules for one country miss the numbers of others, and the second of two in a row.
_SEVEN_DIGITS = re.compile(r"(?<![\d\xa3$\u20ac])\(?\+?\d(?:[-\u2010-\u2015 ./()]{0,3}\d){6,}")
_OTHER_NUMBER = re.compile(
    r"""\(?(?:
      (?:(?:19|20)\d\d\W*){2,}                               # Years
    | (?:19|20)\d\d(?P<year_first>[-./])\d\d?(?P=year_first)\d\d?(?:\ \d\d?)?
    | \d\d?(?P<day_first>[-./])\d\d?(?P=day_first)(?:19|20)\d\d(?:\ \d\d?)?
    | \d\d?\.[0-5]\d\W+\d\d?\.[0-5]\d                        # Opening hours
    | [1-9]\d{0,2}(?:\.\d{3}){2} | [1-9]\d{0,2}(?:\ \d{3})+\ 000 | [1-9]\d{0,5}000 | [1-9]\d{6}
    )""",
    re.VERBOSE,
)


def masked(text: str) -> str:
    """In doubt, a long number is masked."""
    return _SEVEN_DIGITS.sub(
        lambda found: found[0] if _OTHER_NUMBER.fullmatch(found[0]) else "[telephone number]",
        _EMAIL.sub("[email address]", text),
    )
