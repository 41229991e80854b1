"""The models' accuracy on public benchmarks, which the report gives until a sample is checked."""

from typing import NamedTuple

from harness.kinds.keypoints.wrapper import MatcherWrapper

_SIDES = {
    ("arc", "macro_f1"): "Telling for from against, on readers' comments in a newspaper (macro F1)",
    ("arc", "share_error"): "How far the share in favour was off there (points, so lower is better)",
    ("comarg-stance", "macro_f1"): "Telling for from against, on forum posts (macro F1)",
    ("german-stance", "macro_f1"): "Telling for from against, on short German texts (macro F1)",
    ("comarg", "precision"): "Matches of forum posts to given points that were right (percent)",
    ("comarg", "recall"): "True matches that were found there (percent)",
}
_THEMES = {
    ("patient-themes", "precision"): "Matches of survey answers to given themes that were right (percent)",
    ("patient-themes", "recall"): "True matches that were found there (percent)",
    ("patient-themes", "count_error"): "How far the themes' counts were off (percent, so lower is better)",
    ("german-themes", "macro_f1"): "Matching German comments to themes named in English (macro F1)",
}
_SHORT_ARGUMENTS = {
    ("argkp-stance", "macro_f1"): "Telling for from against, on short, direct arguments (macro F1)",
    ("argkp-no-stance", "strict_map"): "Matching those to experts' key points (strict mAP)",
}
_AT_ITS_THRESHOLD = ("comarg", "patient-themes", "german-themes")


class Measure(NamedTuple):
    measure: str
    task: str
    figure: float


def benchmark_figures(matcher: MatcherWrapper, *, has_sides: bool, has_own_threshold: bool) -> list[Measure]:
    """Those that the systems bring, on real comments if they have any."""
    known = {**(matcher.classifier.accuracy if has_sides else {}), **matcher.accuracy}

    def figures(measures: dict[tuple[str, str], str]) -> list[Measure]:
        return [
            Measure(words, task, known[task][metric])
            for (task, metric), words in measures.items()
            if metric in known.get(task, {}) and (has_own_threshold or task not in _AT_ITS_THRESHOLD)
        ]

    return figures({**(_SIDES if has_sides else {}), **_THEMES}) or figures(
        _SHORT_ARGUMENTS if has_sides else {}
    )
