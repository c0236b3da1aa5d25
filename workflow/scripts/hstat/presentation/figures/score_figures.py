"""How well the model predicts: predicted against observed, ROC curves, the confusion matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hstat.arrays import Floats
from hstat.presentation.analysed import row_weights
from hstat.presentation.figures import heatmap, panel, style, text, ticks
from hstat.presentation.figures.canvas import Canvas
from hstat.presentation.figures.captions import Captioner, Drawing
from hstat.presentation.numbers import number
from hstat.presentation.results import Results

_SIDE = 2.6
_MOST_POINTS = 5000
_MOST_CLASSES = 20
_SCORES = ("r2", "rmse", "accuracy")


@dataclass(frozen=True)
class Scored:
    """The rows that score the model: the test part, or all rows for a model from a file."""

    observed: pd.Series
    predicted: pd.Series
    # One column a class. Empty for numbers, and for a model without probabilities.
    probabilities: pd.DataFrame
    weights: Floats | None
    scores: dict[str, float]
    class_order: list[str]

    @classmethod
    def of(cls, results: Results) -> "Scored":
        table = pd.read_parquet(results.files.predictions)
        # By position, since the target keeps its own name, which can be any.
        rows = table[table.iloc[:, 1] != "train"]
        weights = row_weights(results)
        suffix = "" if results.record.scores_on == "test" else "_all_rows"
        scores = {name: results.metrics.get(name + suffix, np.nan) for name in _SCORES}
        return cls(
            rows.iloc[:, 2],
            rows.iloc[:, 3],
            rows.iloc[:, 4:].rename(columns=lambda name: name.removeprefix("p_")),
            None if weights is None else weights[rows.iloc[:, 0]],
            scores,
            results.dataset.class_order or results.record.classes,
        )

    @property
    def roc_classes(self) -> list[str]:
        """Those with a probability and with rows of both kinds, the commonest first."""
        counted = self.observed if self.weights is None else self.observed[self.weights > 0]
        seen = counted.astype(str).value_counts().index
        return [name for name in seen if name in self.probabilities and len(seen) > 1]


def predicted_observed(scored: Scored, captioner: Captioner) -> Drawing:
    points = np.column_stack([scored.observed, scored.predicted]).astype(float)
    low, high = ticks.span(points)
    shown = np.random.default_rng(0).permutation(points)[:_MOST_POINTS]
    canvas = Canvas(captioner.layout)
    ax = canvas.add_panel(0, 0, _SIDE, _SIDE)
    alpha = float(np.clip(12 / np.sqrt(len(shown)), 0.15, 0.8))
    ax.plot(*shown.T, "o", color=style.BLUE, alpha=alpha, ms=3, mew=0, rasterized=len(shown) > 1000)
    target = captioner.labels.with_unit(captioner.record.target)
    labels = (captioner(key, target=target) for key in ("observed", "predicted"))
    _square(ax, low - 0.04 * (high - low), high + 0.04 * (high - low), *labels)
    scores = {name: ticks.amount(scored.scores[name]) for name in ("r2", "rmse")}
    panel.set_title(ax, captioner("scores_numbers", **scores))
    notes = [captioner.note("some_points", len(shown) < len(points), shown=len(shown))]
    return _finish("predicted_observed", canvas, [], notes, scored, captioner, **scores)


def roc(scored: Scored, captioner: Captioner) -> Drawing:
    # Loaded late: no other figure needs scikit-learn.
    from sklearn.metrics import auc, roc_curve

    classes = list(scored.probabilities)
    shown = [name for name in classes if name in scored.roc_classes[: len(style.DISTINCT)]]
    if len(classes) == 2:
        shown = [name for name in shown if name == captioner.record.output] or shown[-1:]
    canvas = Canvas(captioner.layout)
    ax = canvas.add_panel(0, 0, _SIDE, _SIDE)
    legend: panel.LegendEntries = []
    for at, name in enumerate(shown):
        is_class = scored.observed.astype(str) == name
        x, y, _ = roc_curve(is_class, scored.probabilities[name], sample_weight=scored.weights)
        (line,) = ax.plot(x, y, color=style.DISTINCT[at], ls=style.DASHES[at % len(style.DASHES)])
        legend.append((line, captioner("roc_class", name=name, auc=number(auc(x, y)))))
    _square(ax, -0.02, 1.02, captioner("false_positives"), captioner("true_positives"))
    left_out = len(classes) > 2 and len(shown) < len(classes)
    notes = [
        captioner.note("one_against_rest", len(classes) > 2),
        captioner.note("commonest_classes", left_out, shown=len(shown), classes=len(classes)),
    ]
    return _finish("roc", canvas, legend, notes, scored, captioner)


def confusion_matrix(scored: Scored, captioner: Captioner) -> Drawing:
    observed, predicted = scored.observed.astype(str), scored.predicted.astype(str)
    common = pd.concat([observed, predicted]).value_counts().index
    listed = dict.fromkeys([*scored.class_order, *sorted(common)])
    classes = [name for name in listed if name in common[:_MOST_CLASSES]]
    table = pd.crosstab(observed.to_numpy(), predicted.to_numpy())
    counts = table.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    shares = counts / table.sum(axis=1).reindex(classes, fill_value=1).to_numpy()[:, None]
    side = float(np.clip(0.45 * len(classes), 1.7, 4.6))
    canvas = Canvas(captioner.layout)
    ax = canvas.add_panel(0, 0, side, side)
    size = heatmap.draw_matrix(ax, shares, classes, 1.0, captioner("share_of_class"))
    widest = text.width(f"{counts.max():,}", 1)
    size = min(size, 0.85 * panel.inches(ax)[0] / len(classes) / widest)
    for (row, column), count in np.ndenumerate(counts):
        heatmap.write_in_cell(ax, column, row, f"{count:,}", shares[row, column], size)
    target = captioner.labels(captioner.record.target)
    panel.set_label(ax, "x", captioner("predicted", target=target))
    panel.set_label(ax, "y", captioner("observed", target=target))
    accuracy = number(scored.scores["accuracy"])
    panel.set_title(ax, captioner("scores_classes", accuracy=accuracy))
    left_out = len(classes) < len(common)
    notes = [captioner.note("commonest_classes", left_out, shown=len(classes), classes=len(common))]
    return _finish("confusion_matrix", canvas, [], notes, scored, captioner, accuracy=accuracy)


def _square(ax: Axes, low: float, high: float, x_label: str, y_label: str) -> None:
    """The same scale on both axes, and their diagonal."""
    ax.add_line(Line2D([low, high], [low, high], color=style.GREY, linewidth=0.7, zorder=1))
    size = text.font_size("xtick.labelsize")
    marks = ticks.spaced_ticks(low, high, panel.inches(ax)[0], size, "x")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(marks, ticks.tick_labels(marks))
    ax.set(xlim=(low, high), ylim=(low, high))
    panel.set_label(ax, "x", x_label)
    panel.set_label(ax, "y", y_label)


def _finish(
    name: str,
    canvas: Canvas,
    legend: panel.LegendEntries,
    notes: list[str],
    scored: Scored,
    captioner: Captioner,
    **scores: str,
) -> Drawing:
    part, count = captioner.record.scores_on, len(scored.observed)
    notes = [
        *notes,
        captioner.note("weighted_scores", scored.weights is not None),
        captioner.note("no_test_part", part != "test"),
    ]
    rows, subtitle = captioner(f"rows.{part}"), captioner(f"scored.{part}", count=count)
    target = captioner.labels(captioner.record.target)
    values = {"rows": rows, "count": count, "target": target, **scores}
    return captioner.finish(name, canvas, legend, notes, subtitle=subtitle, **values)
