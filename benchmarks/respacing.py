"""How many results change when 20 model-written comments are respaced in four ways."""

import textwrap

import harness
from harness.kinds.similarity.corpora.ukp import read_sample

RESPACINGS = (
    lambda text: f" {text} ",
    lambda text: text.replace(". ", ".  "),
    lambda text: textwrap.fill(text, 40),
    lambda text: text.replace(" ", "\xa0"),
)


def main() -> None:
    sentences = list(dict.fromkeys(example.pair.first for example in read_sample().examples))
    comments = [" ".join(sentences[start : start + 3]) for start in range(0, 60, 3)]
    texts = [*comments, *(respace(text) for respace in RESPACINGS for text in comments)]
    results = {
        "parses": [
            ([(span["type"], "".join(span["text"].split())) for span in row["propositions"]], row["links"])
            for row in harness.parse(texts)
        ],
        "compressions": [row["compression"] for row in harness.compress(texts)],
        "scores": [row["score"] for row in harness.score([(text, sentences[0]) for text in texts])],
    }
    for name, found in results.items():
        plain, respaced = found[: len(comments)] * len(RESPACINGS), found[len(comments) :]
        changed = sum(before != after for before, after in zip(plain, respaced, strict=True))
        print(f"{changed} of {len(respaced)} {name} changed")


if __name__ == "__main__":
    main()
