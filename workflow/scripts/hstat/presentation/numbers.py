"""The one way to print a number, in figures, pages, text and the terminal."""

import math
from collections.abc import Iterable

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST_P = 0.001


def number(value: float, digits: int = 3) -> str:
    """Three significant digits, and all those before the point. Only zero is written as 0.

    >>> number(170.35), number(31812.4), number(0.5), number(2e-7)
    ('170', '31,812', '0.500', '2.00 × 10⁻⁷')
    """
    if math.isnan(value):
        return "–"
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    if -4 <= int(power) < 9:
        return f"{value:,.{max(digits - 1 - int(power), 0)}f}"
    return times_ten(mantissa, int(power))


def times_ten(mantissa: str, power: int) -> str:
    return f"{mantissa} × 10{str(power).translate(_SUPERSCRIPTS)}"


def percent(share: float) -> str:
    """A share from 0 to 1, to a tenth of a percent."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}".replace(".0%", "%")


def p_value(p: float) -> str:
    """For a table's cell: "0.012", or "<0.001"."""
    if math.isnan(p):
        return "–"
    if p < _SMALLEST_P:
        return f"<{_SMALLEST_P}"
    # A value just above 0.05 must not look like one that passes.
    return f"{p:.4f}" if 0.05 < p < 0.0505 else f"{p:.3f}"


def p_relation(p: float) -> str:
    """What follows "p" in a sentence: "= 0.012", or "< 0.001"."""
    return f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"= {p_value(p)}"


def feature_values(values: Iterable[float]) -> list[str]:
    """Values of one feature, with digits enough to tell them apart. A year stays "2011"."""
    values = list(values)
    for digits in range(3, 18):
        labels = [_feature_value(value, digits) for value in values]
        if len(set(labels)) >= len(set(values)):
            break
    return labels


def measured(value: float, digits: int = 3) -> str:
    """As `number`, for a value that a feature takes. It may be a year, which has no comma."""
    label = number(value, digits)
    return label.replace(",", "") if abs(value) < 10_000 else label


def _feature_value(value: float, digits: int) -> str:
    label = measured(value, digits)
    return label.rstrip("0").rstrip(".") if "." in label and "×" not in label else label
