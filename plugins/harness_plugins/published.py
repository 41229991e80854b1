"""Figures from papers, which stand apart from ours."""

from harness import Published

_REWEIGHTING = "The compression re-weighting paper (anonymous)"
_REIMERS = "Reimers et al. 2019"
_KAMIGAITO = "Kamigaito and Okumura 2020"
_QUOTED = "As another paper quotes it."
_RESCORED = "The authors' released outputs, scored by this protocol. Trained on 200,000 items."


def _f(mean: float, similar: float, dissimilar: float) -> dict[str, float]:
    return {"f_mean": mean, "f_sim": similar, "f_dissim": dissimilar}


UKP_FIGURES = (
    Published(name="Human", metrics=_f(78.34, 74.74, 81.94), source=_REIMERS, note=_QUOTED, is_human=True),
    Published(
        name="Fine-tuned BERT (supervised)",
        metrics={"f_mean": 74.01},
        source=_REIMERS,
        system="bert_cross",
        note=_QUOTED,
    ),
    Published(
        name="Re-weighted (BART)",
        metrics=_f(67.18, 58.37, 75.98),
        source=_REWEIGHTING,
        system="reweighted_bart",
        note="Alpha 1.75.",
    ),
    Published(name="BERT mean", metrics=_f(65.64, 57.21, 74.06), source=_REWEIGHTING, system="bert_mean"),
    Published(name="GloVe mean", metrics=_f(64.68, 56.32, 73.04), source=_REIMERS, note=_QUOTED),
    Published(name="Tf-idf", metrics=_f(61.18, 52.30, 70.07), source=_REIMERS, note=_QUOTED),
    Published(
        name="Compressed only (BART)",
        metrics=_f(61.00, 48.96, 73.04),
        source=_REWEIGHTING,
        system="compressed_only_bart",
    ),
    Published(name="Random", metrics=_f(48.01, 34.31, 61.71), source=_REIMERS, note=_QUOTED),
)

AFS_FIGURES = tuple(
    Published(name=f"{name} (supervised)", metrics={"spearman": rho}, source="Reimers and Gurevych 2019")
    for name, rho in (("BERT-large", 60.34), ("BERT-base", 57.23), ("SBERT-base", 50.65))
)

COMPRESSION_FIGURES = (
    Published(name="SLAHAN", metrics={"word_f1": 84.8}, source=_KAMIGAITO, note=_RESCORED),
    Published(name="SLAHAN's tagger baseline", metrics={"word_f1": 84.3}, source=_KAMIGAITO, note=_RESCORED),
)


def _cdcp(name: str, links: float, types: float, source: str, system: str | None, note: str) -> Published:
    metrics = {"link_f1": links, "type_f1": types, "published_average_f1": round((links + types) / 2, 3)}
    return Published(name=name, metrics=metrics, source=source, system=system, note=note)


CDCP_FIGURES = (
    _cdcp("Transition-based", 37.3, 82.5, "Bao et al. 2021", None, _QUOTED),
    _cdcp("TSP + PLBA", 34.0, 78.9, "Morio et al. 2020", "tsp_plba", _QUOTED),
    _cdcp("BERT + MLP/PLBA", 15, 86, "Chen 2021", "plba", "How the type F1 is averaged is not stated."),
    _cdcp("SVM strict", 26.7, 73.2, "Niculae et al. 2017", "svm_strict", _QUOTED),
    _cdcp(
        "Deep Residual LG",
        29.29,
        65.28,
        "Galassi et al. 2018",
        "deep_residual_lg",
        "One run. Ten seeds average 24.99 and 70.51 (Galassi et al. 2021).",
    ),
    _cdcp("RNN basic", 14.4, 72.7, "Niculae et al. 2017", "rnn_basic", _QUOTED),
    _cdcp("Deep Basic PG", 22.45, 63.31, "Galassi et al. 2018", "deep_basic_pg", "One run."),
)


ANNOTATED_FIGURES = (
    Published(
        name="Fine-tuned Llama-3-70B",
        metrics={"link_f1": 47.7},
        source="Cabessa et al. 2025",
        note="The best of the authors' three saved runs. The others give 46.2 and 44.1.",
    ),
)


def _argkp(name: str, strict: float, relaxed: float, source: str) -> Published:
    metrics = {"uncorrected_strict": strict, "uncorrected_relaxed": relaxed}
    note = "From before the organisers corrected their measure."
    return Published(name=name, metrics=metrics, source=source, note=note)


ARGKP_FIGURES = (
    _argkp("ModernTalk", 91.2, 96.7, "Reimer et al. 2021"),
    _argkp("SMatchToPR", 90.8, 97.2, "Alshomary et al. 2021"),
)

FIGURES = {
    "ukp": UKP_FIGURES,
    "afs": AFS_FIGURES,
    "compression": COMPRESSION_FIGURES,
    "cdcp": CDCP_FIGURES,
    "cdcp-annotated": ANNOTATED_FIGURES,
    "argkp": ARGKP_FIGURES,
}
