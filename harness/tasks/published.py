"""Figures from papers, which stand apart from ours."""

from harness.results.schema import Published

_REWEIGHTING = "The compression re-weighting paper (anonymous)"
_REIMERS = "Reimers et al. 2019"
_KAMIGAITO = "Kamigaito and Okumura 2020"
_QUOTED = "As another paper quotes it."
_RESCORED = "The authors' released outputs, scored by this protocol. Trained on 200,000 items."


def _f(mean: float, similar: float, dissimilar: float) -> dict[str, float]:
    return {"f_mean": mean, "f_sim": similar, "f_dissim": dissimilar}


UKP_FIGURES = (
    Published(name="Human", metrics=_f(78.34, 74.74, 81.94), source=_REIMERS, note=_QUOTED),
    Published(name="Fine-tuned BERT (supervised)", metrics={"f_mean": 74.01}, source=_REIMERS, note=_QUOTED),
    Published(
        name="Re-weighted (BART)", metrics=_f(67.18, 58.37, 75.98), source=_REWEIGHTING, note="Alpha 1.75."
    ),
    Published(name="BERT mean", metrics=_f(65.64, 57.21, 74.06), source=_REWEIGHTING, system="bert_mean"),
    Published(name="GloVe mean", metrics=_f(64.68, 56.32, 73.04), source=_REIMERS, note=_QUOTED),
    Published(name="Tf-idf", metrics=_f(61.18, 52.30, 70.07), source=_REIMERS, note=_QUOTED),
    Published(name="Compressed only (BART)", metrics=_f(61.00, 48.96, 73.04), source=_REWEIGHTING),
    Published(name="Random", metrics=_f(48.01, 34.31, 61.71), source=_REIMERS, note=_QUOTED),
)

COMPRESSION_FIGURES = (
    Published(name="SLAHAN", metrics={"word_f1": 84.8}, source=_KAMIGAITO, note=_RESCORED),
    Published(name="SLAHAN's tagger baseline", metrics={"word_f1": 84.3}, source=_KAMIGAITO, note=_RESCORED),
)
