"""Numbers along axes, in any unit. Each label is complete: no axis carries an offset."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, MaxNLocator

from hstat.presentation.figures import text
from hstat.presentation.numbers import number, times_ten

# Differences below this share of the values' size are rounding, and must not fill a panel.
ROUNDING = 1e-12


def tick_labels(ticks: Sequence[float] | np.ndarray) -> list[str]:
    """The shortest labels that keep the ticks apart and stay true to them."""
    values = np.asarray(ticks, dtype=float)
    if not values.any():
        return ["0"] * len(values)
    largest = np.abs(values).max()
    gaps = np.diff(np.unique(values))
    tolerance = gaps.min() / 200 if len(gaps) else ROUNDING * largest
    values = np.where(np.abs(values) < ROUNDING * largest, 0.0, values)
    kind = "f" if 1e-4 <= largest < 1e9 else "e"
    for digits in range(17):
        labels = [f"{value:.{digits}{kind}}" for value in values]
        if np.all(np.abs(np.array(labels, dtype=float) - values) <= tolerance):
            break
    return [_tidy(label, grouped=largest >= 1e4) for label in labels]


def amount(value: float, digits: int = 3) -> str:
    """A number as every output prints it, with the minus sign of the ticks."""
    return number(value, digits).replace("-", "−")


def _tidy(label: str, *, grouped: bool) -> str:
    """Thousands are grouped from 10,000 on, so that years stay as they are."""
    if float(label) == 0:
        return "0"
    mantissa, _, power = label.partition("e")
    if power:
        label = times_ten(mantissa, int(power))
    elif grouped:
        label = f"{Decimal(label):,}"
    return label.replace("-", "−")


class _WholeLabels(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return tick_labels([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        return tick_labels(values)


def number_ticks(axis: Axis, steps: int = 5) -> None:
    """Ticks that follow the axis when its limits change."""
    axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10], min_n_ticks=3))
    axis.set_major_formatter(_WholeLabels())


def spaced_ticks(
    low: float, high: float, inches: float, size: float, direction: str, *, whole: bool = False
) -> np.ndarray:
    """Round numbers from `low` to `high`, as many as fit along an axis of `inches`."""
    for steps in range(6, 0, -1):
        locator = MaxNLocator(steps, steps=[1, 2, 2.5, 5, 10], integer=whole)
        ticks = np.asarray(locator.tick_values(low, high))
        ticks = ticks[(ticks >= low) & (ticks <= high)]
        if have_room(ticks, inches / (high - low), size, direction):
            return ticks
    # Long labels: the ends lie further apart than any two round numbers.
    digits = 1 - int(np.floor(np.log10(high - low)))
    ends = np.round(low + np.array([0.06, 0.94]) * (high - low), digits)
    return ends if have_room(ends, inches / (high - low), size, direction) else ends[:1]


def have_room(ticks: np.ndarray, inches_per_unit: float, size: float, direction: str) -> bool:
    needed = text.line_height(size)
    if direction == "x":
        needed = max((text.width(label, size) for label in tick_labels(ticks)), default=0)
    return bool(np.all(np.diff(ticks) * inches_per_unit > needed + 0.07))


def span(values: np.ndarray) -> tuple[float, float]:
    """The range of the values, widened if they are constant."""
    low, high = float(np.min(values)), float(np.max(values))
    size = max(abs(low), abs(high))
    if high - low > ROUNDING * size:
        return low, high
    margin = size / 10 or 1.0
    return low - margin, high + margin
