"""How well a stance system tells attacks from supports, on the gold links of the microtexts.

A link's source is the text, and its target the claim. Nothing is trained or tuned on the corpus.
"""

import sys

import numpy as np
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

import harness
from harness.kinds.structure.corpora.microtexts import MICROTEXTS, read_microtexts
from harness.storage.downloads import data_folder


def main(systems: list[str]) -> None:
    pairs, is_attack = [], []
    for graph in (graph for fold in read_microtexts(MICROTEXTS.locate(data_folder(None))) for graph in fold):
        texts = [graph.text[span.start : span.end] for span in graph.propositions]
        pairs += [(texts[link.source], texts[link.target]) for link in graph.links]
        is_attack += [link.type == "attack" for link in graph.links]
    print(f"{sum(is_attack)} of {len(pairs)} links are attacks.")
    for system in systems:
        probabilities = harness.build(system).classify(pairs)
        against = np.argmax(probabilities, axis=1) == 1
        figures = {
            "AUC": roc_auc_score(is_attack, probabilities[:, 1] - probabilities[:, 0]),
            "precision": precision_score(is_attack, against),
            "recall": recall_score(is_attack, against),
            "macro F1": f1_score(is_attack, against, average="macro"),
        }
        print(f"{system}:", ", ".join(f"{name} {100 * value:.1f}" for name, value in figures.items()))


if __name__ == "__main__":
    main(sys.argv[1:] or ["stance_small"])
