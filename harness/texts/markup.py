"""Finding HTML in a comment.

An HTML parser would take the "<b and c>" of "if a<b and c>d" for a tag, and gives no offsets for what it
decodes. Most comments are plain text, so only HTML's own elements and entities count here.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5

Edit = tuple[int, int, str]
"""The start and end of some characters, and what takes their place."""

_INLINE = (
    "a|abbr|acronym|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|label|mark|nobr|q|s|samp|small|"
    r"span|strike|strong|sub|sup|time|tt|u|var|wbr|(?:[ovwm]|st\d):\w+"  # The last are Microsoft Word's.
)
_BLOCK = (
    "address|article|aside|audio|blockquote|body|br|button|caption|center|col|colgroup|dd|details|div|dl|dt|"
    "embed|figcaption|figure|footer|form|h[1-6]|head|header|hr|html|iframe|img|input|li|link|main|meta|nav|"
    "object|ol|p|path|picture|pre|section|source|summary|svg|table|tbody|td|tfoot|th|thead|tr|ul|video"
)
# No part reads past the start of the next of its sort, so the time stays linear if nothing is ever closed.
_ATTRIBUTES = r"""(?:\s++(?:(?=[^<>=]*+=)(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+|nowrap|noshade)?)?/?"""
_MARKUP = re.compile(
    rf"""</?(?:{_INLINE}){_ATTRIBUTES}>
    | (?P<block></?(?:{_BLOCK}){_ATTRIBUTES}>)
    | <(?P<hidden>script|style|title|xml){_ATTRIBUTES}>(?:(?!<(?P=hidden)).)*?</(?P=hidden)\s*>
    | <!--(?:(?!<!--).)*?-->
    | <(?:!doctype|\?xml|!\[if|!\[endif)[^<>]*+>
    | &(?:amp;)*(?P<entity>\#\d{{1,7}};|\#x[\da-f]{{1,6}};|[a-z][a-z\d]{{1,31}};|nbsp\b)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def markup_edits(text: str) -> Iterator[Edit]:
    """A tag goes, or becomes a line break if it parts words on a page. An entity becomes its character."""
    for found in _MARKUP.finditer(text):
        if not (entity := found["entity"]):
            yield *found.span(), "\n" if found["block"] else ""
        elif entity in html5 or entity.startswith("#"):
            yield *found.span(), html.unescape(f"&{entity}")
        elif found.start("entity") > found.start() + 1:
            yield found.start(), found.start("entity"), "&"
