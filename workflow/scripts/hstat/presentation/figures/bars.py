"""Horizontal bars for pairs and for features, with the names of their rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hstat.presentation.figures import panel, style, text, ticks, verdicts
from hstat.presentation.figures.messages import say
from hstat.presentation.numbers import p_relation
from hstat.presentation.results import PAIR

_NAME_EMS = 21
_THICKNESS = 0.68
# With a null band, the bar keeps the upper part of its row.
_THICKNESS_ABOVE_BAND, _BAND_DROP = 0.5, 0.41


def strongest_partners(pairs: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    """Each feature's first pair that interacts, with `partner`. Empty if it has none."""
    real = pairs[pairs["strength"] > 0].reset_index(drop=True)
    both = pd.concat(
        real.assign(feature=real[own], partner=real[other])
        for own, other in (("feature_1", "feature_2"), ("feature_2", "feature_1"))
    )
    first = both.sort_index(kind="stable").drop_duplicates("feature").set_index("feature")
    return first.reindex(pd.Index(features, name="feature")).reset_index()


def draw_top_pairs(
    ax: Axes, pairs: pd.DataFrame, statistic: str, language: str, *, null_band: bool
) -> panel.LegendEntries:
    """One bar a pair, the first on top, and its test on the right. Returns the legend."""
    values = pairs[statistic].to_numpy(dtype=float)
    if null_band:
        reach = pairs["null_high"].max()
        legend = _draw_pair_bars(ax, pairs, values, language, _THICKNESS_ABOVE_BAND, reach)
        legend += _draw_null_bands(ax, pairs, language)
    else:
        legend = _draw_pair_bars(ax, pairs, values, language)
    _name_pairs(ax, pairs)
    _write_on_right(ax, [_tests(pair, language) for _, pair in pairs.iterrows()])
    panel.set_label(ax, "x", say(language, f"statistic_{statistic}"))
    return legend


def draw_overall(ax: Axes, features: pd.DataFrame, language: str) -> None:
    # In features.parquet, `H` can be another statistic.
    overall = np.sqrt(features.get("H2_overall", features["H2"]).to_numpy(dtype=float))
    draw_feature_bars(ax, features["feature"], overall, say(language, "statistic_overall"))


def draw_feature_bars(ax: Axes, names: pd.Series, values: np.ndarray, label: str) -> None:
    """In a colour of their own, since blue means a confirmed pair."""
    _draw_bars(ax, values, [{"facecolor": style.GREEN, "linewidth": 0}] * len(values))
    name_rows(ax, list(names), panel.inches(ax)[1] / len(values))
    panel.set_label(ax, "x", label)


def draw_importance(ax: Axes, features: pd.DataFrame, language: str) -> panel.LegendEntries:
    """Each feature's share of the output's variance, and the part that interactions bring."""
    shares = features["pd_importance"].to_numpy(dtype=float)
    draw_feature_bars(ax, features["feature"], shares, say(language, "statistic_share"))
    look: dict[str, Any] = {"facecolor": style.DARK, "linewidth": 0}
    ax.barh(range(len(shares)), np.minimum(features["H2_overall"], shares), _THICKNESS / 2, **look)
    return [(Patch(**look), say(language, "from_interactions"))]


def draw_partners(ax: Axes, partners: pd.DataFrame, language: str) -> panel.LegendEntries:
    """Each feature's H with its strongest partner, whose name stands on the right."""
    legend = _draw_pair_bars(ax, partners, partners["H"].to_numpy(dtype=float), language)
    slot = panel.inches(ax)[1] / len(partners)
    size = name_rows(ax, list(partners["feature"]), slot)
    found = partners["partner"].notna()
    names = iter(_fit_names(partners["partner"][found], slot, size, 0.8 * _NAME_EMS))
    _write_on_right(ax, [f"× {next(names)}".replace("\n", "\n    ") if f else "–" for f in found])
    panel.set_label(ax, "x", say(language, "statistic_partner"))
    return legend


def name_rows(ax: Axes, names: Sequence[str], slot: float) -> float:
    """Label rows that are `slot` inches apart, and return the font size."""
    size = _label_size(slot)
    labels = _fit_names(names, slot, size, _NAME_EMS)
    ax.set_yticks(range(len(names)), labels, fontsize=size, **text.plain())
    return size


def _tests(pair: pd.Series, language: str) -> str:
    found = [verdicts.label(pair, language)]
    if pd.notna(refit := pair.get("p_refit_adjusted")):
        found.append(say(language, "p_refit", p=p_relation(refit)))
    return "\n".join(filter(None, found))


def _draw_pair_bars(
    ax: Axes,
    pairs: pd.DataFrame,
    values: np.ndarray,
    language: str,
    thickness: float = _THICKNESS,
    reach: float = 0.0,
) -> panel.LegendEntries:
    weak, found = list(pairs["weak"].eq(True) & (values > 0)), verdicts.of(pairs)
    _draw_bars(ax, values, list(map(verdicts.bar_look, found, weak)), thickness, reach)
    return verdicts.bar_legend(found, weak, language)


def _draw_null_bands(ax: Axes, pairs: pd.DataFrame, language: str) -> panel.LegendEntries:
    """Under the bars, so that a bar's value can stand at the bar's own end."""
    low, high = pairs["null_median"], pairs["null_high"]
    places = np.arange(len(pairs)) + _BAND_DROP
    ax.barh(places, high - low, 0.14, left=low, color=style.ORANGE, linewidth=0)
    ax.vlines(high, places - 0.12, places + 0.12, color=style.DARK, linewidth=0.9)
    ax.set_ylim(bottom=len(pairs) - 0.35)
    return [
        (Patch(color=style.ORANGE, linewidth=0), say(language, "null_band")),
        (Line2D([], [], color=style.DARK, marker="|", ls="", ms=5), say(language, "null_high")),
    ]


def _draw_bars(
    ax: Axes,
    values: np.ndarray,
    looks: Sequence[dict[str, Any]],
    thickness: float = _THICKNESS,
    reach: float = 0.0,
) -> None:
    """Each with its value at its end. The axis goes at least as far as `reach`."""
    notes = [ticks.amount(value) if np.isfinite(value) else "" for value in values]
    values = np.nan_to_num(values)
    for bar, look in zip(ax.barh(range(len(values)), values, thickness), looks, strict=True):
        bar.set(**look)
    width, height = panel.inches(ax)
    size = _label_size(height / len(values))
    free = np.array([max(1 - (text.width(note, size) + 0.08) / width, 0.3) for note in notes])
    left, ends = min(values.min(), 0), np.maximum(values, 0)
    right = max(left + float(np.max((ends - left) / free)), 1.02 * reach) or 1.0
    for place, (end, note) in enumerate(zip(ends, notes, strict=True)):
        at = end + 0.04 * (right - left) / width
        ax.text(at, place, note, size=size, color=style.DARK, va="center", **text.plain())
    ax.set(xlim=(left, right), ylim=(len(values) - 0.45, -0.55))
    marks = ticks.spaced_ticks(left, right, width, text.font_size("xtick.labelsize"), "x")
    ax.set_xticks(marks, ticks.tick_labels(marks))
    ax.tick_params(axis="y", length=0, pad=4)


def _write_on_right(ax: Axes, notes: Sequence[str]) -> None:
    lines = max(note.count("\n") + 1 for note in notes)
    size = _label_size(panel.inches(ax)[1] / len(notes) / lines)
    at: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
    for place, note in enumerate(notes):
        if note:
            ax.annotate(note, (1, place), (3, 0), size=size, va="center", **at, **text.plain())


def _label_size(slot: float) -> float:
    return min(text.font_size("ytick.labelsize"), slot / text.line_height(1))


def _fit_names(names: Sequence[str], slot: float, size: float, ems: float) -> list[str]:
    lines = int(np.clip(slot / text.line_height(size) - 0.2, 1, 3))
    return text.fit_all(names, ems * size / 72, size, lines)


def _name_pairs(ax: Axes, pairs: pd.DataFrame) -> None:
    slot = panel.inches(ax)[1] / len(pairs)
    size = _label_size(slot)
    room = 1.5 * _NAME_EMS * size / 72
    two_lines = slot > 2.2 * text.line_height(size)
    both = pairs[PAIR].to_numpy().ravel()
    names = text.fit_all(both, room if two_lines else room / 2, size)
    labels = [f"{one} × {other}" for one, other in zip(names[::2], names[1::2], strict=True)]
    if two_lines and any(text.width(label, size) > 0.7 * room for label in labels):
        labels = [f"{one}\n× {other}" for one, other in zip(names[::2], names[1::2], strict=True)]
    ax.set_yticks(range(len(pairs)), labels, fontsize=size, **text.plain())
