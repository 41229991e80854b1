"""One form for a text, however it was typed, wrapped or saved, with offsets that lead back."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from harness.api.spans import Span
from harness.texts.markup import Edit, markup_edits

# Control characters, soft hyphens, zero-width spaces and marks of direction. Joiners are spelling, and stay.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]+"
    "|(?P<half_character>[\ud800-\udfff])"
)
# NFKC would spoil these: powers, fractions, accents typed as apostrophes, and signs that stand for words.
_NOT_FOLDED = (
    "\xa8\xaa\xaf\xb2-\xb4\xb8-\xba\xbc-\xbe\u02b0-\u02ff\u2070-\u209f\u2122\u2150-\u215f\ufdfa\ufdfb"
)
_BEYOND_ASCII = re.compile(f"[\x00-\x7f]?[^\x00-\x7f{_NOT_FOLDED}]+")
# Sorting a letter's accents takes quadratic time, and no language has so many.
_LONGEST_CLUSTER = 32
# A line that was wrapped at a word's hyphen is joined again, but "pre- and post-war" keeps its space.
_SPACING = re.compile(
    r"(?P<dropped>\A\s+|\s++\Z|(?<=[^\W\d]-)[ \t]*+(?:\r\n?+|\n)[ \t]*+(?!(?:and|or)\s)(?=\w))|\s{2,}|[^\S ]"
)
# One round can uncover work for the next, as in "&lt;br&gt;".
_MOST_ROUNDS = 5


def clean_text(text: str) -> str:
    """The text without HTML or invisible characters, in Unicode's form NFKC, and with single spaces."""
    return text if _is_plainly_clean(text) else CleanedText(text).text


class CleanedText:
    """`clean_text(given)` as `text`, with the means to carry a span from either one to the other."""

    def __init__(self, given: str) -> None:
        self.given = self.text = given
        self._history: list[list[Edit]] = []
        for _ in range(_MOST_ROUNDS):
            if _is_plainly_clean(self.text) or not any([*map(self._apply, _STEPS)]):
                break

    def __repr__(self) -> str:
        # The server judges an item's work by the length of this, so it must hold the whole text.
        return f"CleanedText({self.given!r})"

    def to_given(self, start: int, end: int) -> Span:
        """Where `text[start:end]` came from. Markup and spacing just outside it are left out."""
        if not self._history:
            return start, end
        starts, ends = self._origins
        first = starts[start] if start < len(starts) else len(self.given)
        return first, ends[end - 1] if end > start else first

    def to_clean(self, start: int, end: int) -> Span:
        """What became of `given[start:end]`. It is empty if all of that was removed."""
        starts, ends = self._origins
        first = bisect_right(ends, start)
        return first, bisect_left(starts, end) if end > start else first

    def _apply(self, step: Callable[[str], Iterator[Edit]]) -> bool:
        """Whether the step changed anything."""
        if edits := list(step(self.text)):
            self._history.append(edits)
            pieces, done = [], 0
            for start, end, replacement in edits:
                pieces += [self.text[done:start], replacement]
                done = end
            self.text = "".join(pieces) + self.text[done:]
        return bool(edits)

    @cached_property
    def _origins(self) -> tuple[Sequence[int], Sequence[int]]:
        """For each clean character, the start and the end of the given ones that it stands for."""
        starts: Sequence[int] = range(len(self.given))
        ends: Sequence[int] = range(1, len(self.given) + 1)
        for edits in self._history:
            new_starts, new_ends, done = list[int](), list[int](), 0
            for start, end, replacement in edits:
                new_starts += [*starts[done:start], *[starts[start]] * len(replacement)]
                new_ends += [*ends[done:start], *[ends[end - 1]] * len(replacement)]
                done = end
            starts, ends = [*new_starts, *starts[done:]], [*new_ends, *ends[done:]]
        return starts, ends


def _is_plainly_clean(text: str) -> bool:
    """Most texts pass this, in a few scans that run no Python code."""
    return (
        text.isprintable()
        and not ("  " in text or "<" in text or ("&" in text and (";" in text or "&nbsp" in text)))
        and text == text.strip()
        and unicodedata.is_normalized("NFKC", text)
    )


def _invisible_edits(text: str) -> Iterator[Edit]:
    return (
        (*found.span(), "\ufffd" if found["half_character"] else "") for found in _INVISIBLE.finditer(text)
    )


def _normal_form_edits(text: str) -> Iterator[Edit]:
    """Letter by letter, so that offsets stay exact in scripts that have no spaces."""
    for run in () if unicodedata.is_normalized("NFKC", text) else _BEYOND_ASCII.finditer(text):
        start = run.start()
        for end in range(start + 1, run.end() + 1):
            cluster = text[start:end]
            if end == run.end() or len(cluster) == _LONGEST_CLUSTER or not _joins(cluster, text[end]):
                if (normal := _normal(cluster)) != cluster:
                    yield start, end, normal
                start = end


def _joins(cluster: str, character: str) -> bool:
    alone = _normal(character)
    return bool(unicodedata.combining(alone[0])) or _normal(cluster + character) != _normal(cluster) + alone


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _spacing_edits(text: str) -> Iterator[Edit]:
    return ((*found.span(), " " if found["dropped"] is None else "") for found in _SPACING.finditer(text))


_STEPS = (markup_edits, _invisible_edits, _normal_form_edits, _spacing_edits)
