"""Noticing a topic that one cannot be for or against."""

import re

NOT_A_CLAIM = (
    'The topic may not be a claim, and without one the sides mean little. In place of "vaccines", '
    'write a sentence that one can agree with, such as "Vaccines should be mandatory".'
)

_OPEN_QUESTION = re.compile(r"(?:what|how|why|which|who|where|when)\b.*\?", re.IGNORECASE)
_VERB = re.compile(
    r"""^(?:abolish|adopt|allow|ban|build|close|cut|end|expand|fund|give|introduce|keep|legali[sz]e|let|lower
        |make|raise|reduce|remove|repeal|replace|require|scrap|stop|subsidi[sz]e
        |tax(?!\ (?:polic|reform|rate|law|cut)))\ \w
    | \b(?:should|shall|must|ought|will|would|can|cannot|could|(?<=\ )may|might|is|are|was|were|has|have
        |does|do|did|\w+n['\u2019]t|we|it['\u2019]s)\b
    | \w\ (?:needs?|brings?|causes?|helps?|harms?|hurts?|improves?|increases?|reduces?|makes?|leads?|saves?
        |kills?|protects?|prevents?|creates?|deserves?|outweighs?|promotes?|threatens?
      )\ (?!of\b)\w
    | \w\ (?:works|matters|exists)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_SENTENCE = re.compile(r"(?:\S+ ){2,}\S+[.!]")


def is_claim(topic: str) -> bool:
    """It is one if it has a common verb or is written as a sentence, and is no open question."""
    return not _OPEN_QUESTION.fullmatch(topic) and bool(_VERB.search(topic) or _SENTENCE.fullmatch(topic))
