"""Where the points and labels of each chart go, in the units of its SVG."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

WIDTH, HEIGHT = 450, 280
LEFT, RIGHT, TOP, BOTTOM = 42, 262, 12, 240
"""The edges of the plot. Labels stand to its right."""
LINE, _MOST_X_LABELS, _LABEL_WIDTH = 14, 6, 23
KEY_WIDTH = 72


@dataclass(frozen=True)
class Series:
    name: str
    points: list[tuple[float, float]]
    system: str = ""
    """It gives the colour."""
    hollow: bool = False
    label_y: float = 0

    @property
    def label(self) -> list[str]:
        """In lines, so that no name is cut."""
        return textwrap.wrap(self.name, _LABEL_WIDTH)


@dataclass(frozen=True)
class Plot:
    series: list[Series]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    height: float


def plot(series: Sequence[Series], *, logarithmic: bool = False) -> Plot:
    xs, ys = zip(*(point for line in series for point in line.points), strict=True)
    y_ticks = _round_numbers(min(ys), max(ys))
    if logarithmic:
        lowest = math.floor(math.log10(min(xs)))
        x_ticks = [10.0**power for power in range(lowest, math.floor(math.log10(max(xs))) + 2)]
    else:
        x_ticks = _round_numbers(min(xs), max(xs))
    to_x, to_y = (
        _scale(x_ticks, LEFT, RIGHT, math.log if logarithmic else float),
        _scale(y_ticks, BOTTOM, TOP, float),
    )
    ranked, placed = sorted(series, key=lambda line: -line.points[-1][1]), []
    lines_left = sum(len(line.label) for line in ranked)
    free, lowest_label = float(TOP), max(BOTTOM, TOP + LINE * (lines_left - 1))
    for line in ranked:
        points = [(to_x(x), to_y(y)) for x, y in line.points]
        # As near its point as leaves room for the labels above it and below it.
        label_y = min(max(free, points[-1][1]), lowest_label - LINE * (lines_left - 1))
        placed.append(replace(line, points=points, label_y=label_y))
        free, lines_left = label_y + LINE * len(line.label), lines_left - len(line.label)
    ticks = [
        [(to(value), f"{value:g}") for value in values] for to, values in ((to_x, x_ticks), (to_y, y_ticks))
    ]
    return Plot(placed, ticks[0][:: 1 + (len(x_ticks) - 1) // _MOST_X_LABELS], ticks[1], max(HEIGHT, free))


def _round_numbers(low: float, high: float) -> list[float]:
    """Three to seven that take in the range."""
    low, high = (low - 1, high + 1) if high - low < 1e-9 else (low, high)
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 5)
    return [
        round(step * multiple, 9) for multiple in range(math.floor(low / step), math.ceil(high / step) + 1)
    ]


def _scale(
    ticks: Sequence[float], start: float, end: float, transform: Callable[[float], float]
) -> Callable[[float], float]:
    low, high = transform(ticks[0]), transform(ticks[-1])
    return lambda value: round(start + (end - start) * (transform(value) - low) / (high - low), 1)
