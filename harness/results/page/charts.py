"""Where the points and labels of each chart go, in the units of its SVG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 450, 280
LEFT, RIGHT, TOP, BOTTOM = 42, 262, 12, 240
"""The edges of the plot. Labels stand to its right."""
_LINE, _MOST_X_LABELS = 14, 6


@dataclass(frozen=True)
class Series:
    name: str
    points: list[tuple[float, float]]
    hollow: bool = False
    label_y: float = 0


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
    free, lowest_label = float(TOP), max(BOTTOM, TOP + _LINE * (len(ranked) - 1))
    for number, line in enumerate(ranked, 1):
        points = [(to_x(x), to_y(y)) for x, y in line.points]
        # As near its point as leaves room for the labels above it and below it.
        label_y = min(max(free, points[-1][1]), lowest_label - _LINE * (len(ranked) - number))
        placed.append(Series(line.name, points, line.hollow, label_y))
        free = label_y + _LINE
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
