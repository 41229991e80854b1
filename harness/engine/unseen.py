"""Texts that no system has seen, so that no cache can answer for it while it is timed."""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle

from harness.api.errors import UsageError

# Model-written, and as long as the arguments in real corpora.
SENTENCES = (
    "The council should widen the pavements near the two schools before it adds yet another lane for cars.",
    "I was called six times in one day about a debt that was not even mine, and nobody would say who had "
    "sold them my number.",
    "Rents in the old town have risen so fast that most of the small shops will be gone within five years.",
    "Nuclear waste stays dangerous for thousands of years, and no country has yet found a place where its "
    "neighbours are willing to have it buried.",
    "Why should families who never use the stadium have to pay for its new roof out of their taxes?",
    "Online courses let people study while they work, but so few students ever finish one that the state "
    "needs far better evidence before it moves money away from colleges.",
    "Electric buses are quieter, cleaner and, over their whole lifetime, less expensive than the diesel ones "
    "that we run today.",
    "Higher fines will do nothing as long as there are too few officers to hand them out.",
    "If the clinic closes, older patients will have to travel for more than an hour each way, and many of "
    "them will simply stop going.",
    "Gene editing could cure inherited diseases, or it could widen the gap between those who can afford it "
    "and those who cannot.",
)
_TRIES = 20


def unseen_texts(models: Sequence[str]) -> Iterator[str]:
    """Each of `models` in turn, again and again, with its plain words in a new order."""
    # Unseeded, as some systems keep their results on disk from one run to the next.
    generator, seen, failures = random.Random(), {*map(hash, models)}, 0
    for model in cycle(models):
        words = model.split(" ")
        # Capitals and punctuation keep their places, and so the sentences keep their bounds.
        places = [place for place, word in enumerate(words) if word.isalpha() and not word[0].isupper()]
        for place, word in zip(
            places, generator.sample([words[p] for p in places], len(places)), strict=True
        ):
            words[place] = word
        if hash(text := " ".join(words)) not in seen:
            seen.add(hash(text))
            failures = 0
            yield text
        elif (failures := failures + 1) > _TRIES * len(models):
            break
    raise UsageError(
        "New inputs are made by shuffling words, and these texts have too few. Give longer ones."
    )
