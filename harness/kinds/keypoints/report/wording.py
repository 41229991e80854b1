"""Figures in words, as the page and the terminal both give them."""

from collections.abc import Sequence
from math import ceil, floor

from harness.kinds.keypoints.analysis import Response
from harness.kinds.keypoints.options import CommandOptions
from harness.kinds.keypoints.report.summary import Section, Tally
from harness.statistics.stratified import Estimate


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def noun_for_sides(section: Section) -> str:
    """Those who only ticked wrote no comment."""
    return "comment" if len(section.respondents) == len(section.comments) else "response"


def counts_in_words(options: CommandOptions, responses: Sequence[Response], noun: str = "comment") -> str:
    tally = Tally.of(responses)
    parts = [plural(tally.comments, noun)]
    parts += (
        [f"{tally.without_campaigns:,} without campaigns"] if tally.without_campaigns < tally.comments else []
    )
    parts += [f"{tally.people:,} {'person' if tally.people == 1 else 'people'}"] if options.author else []
    parts += [f"{options.weight}: {tally.weight:,.12g}"] if options.weight else []
    return " · ".join(parts)


def estimate_in_words(estimate: Estimate, whole: int | None = None) -> str:
    """As a percentage, if `whole` is given."""
    value = f"{100 * estimate.value / whole:.0f}%" if whole else f"{estimate.value:,.0f}"
    if estimate.low == estimate.high:
        return f"exactly {value}"
    return f"about {value} (95% interval {interval_in_words(estimate, whole)})"


def interval_in_words(estimate: Estimate, whole: int | None = None) -> str:
    """Rounded outwards."""
    scale, unit = (100 / whole, "%") if whole else (1, "")
    return f"{floor(round(estimate.low * scale, 6)):,} to {ceil(round(estimate.high * scale, 6)):,}{unit}"


def whole_shares(parts: Sequence[float]) -> list[int]:
    """Percentages that add up to 100, by largest remainders."""
    exact = [100 * part / (sum(parts) or 1) for part in parts]
    raised = sorted(range(len(exact)), key=lambda n: -(exact[n] % 1))[
        : round(sum(exact)) - sum(map(floor, exact))
    ]
    return [floor(share) + (n in raised) for n, share in enumerate(exact)]
