"""The papers whose tables `harness reproduce` rebuilds. Minutes at the papers' schedules are extrapolated."""

from harness import Paper, Step

_UNSTATED = "BART's size, decoding and alignment are our choice"


def _reweighting(preset: str, bart: str, minutes: float) -> list[Step]:
    # The systems find the folder that is called `bart` by themselves.
    settings = {} if bart == "bart" else {"compressor": bart}
    return [
        Step(system="bart", minutes=minutes, settings={"preset": preset}, save_as=bart),
        Step(system="bert_mean", minutes=2),
        Step(system="compressed_only_bart", minutes=5, settings=settings, deviation=_UNSTATED),
        Step(
            system="reweighted_bart",
            minutes=1,
            settings=settings,
            deviation=f"{_UNSTATED}; alpha is tuned for each fold",
        ),
    ]


def _plba(*, paper: bool) -> list[Step]:
    rows = (
        # The system, its minutes by default and at the paper's schedule, and how our method differs.
        ("svm_strict", 5, 5, "no features from parsers"),
        ("rnn_basic", 6, 6, None),
        ("deep_basic_pg", 9, 30, None),
        ("deep_residual_lg", 8, 30, None),
        ("tsp_plba", 13, 130, "BERT in place of ELMo"),
        ("plba", 28, 5000, "a proposition is the mean of its tokens"),
    )
    return [
        Step(
            system=system,
            minutes=full if paper else short,
            settings={"preset": "paper"} if paper else {},
            corpora={} if system == "plba" else {"vectors": "glove"},
            deviation=deviation,
        )
        for system, short, full, deviation in rows
    ]


PAPERS = {
    "reweighting": Paper(
        summary="Argument similarity, with more weight on the words that a compressor keeps.",
        task="ukp",
        metrics=("f_mean", "f_sim", "f_dissim"),
        presets={
            "default": _reweighting("default", "bart", 50),
            "paper": _reweighting("paper", "bart-paper", 2500),
        },
    ),
    "plba": Paper(
        summary="Argument structure by biaffine attention, and the systems that it is compared with.",
        task="cdcp",
        metrics=("link_f1", "type_f1"),
        presets={"default": _plba(paper=False), "paper": _plba(paper=True)},
    ),
}
