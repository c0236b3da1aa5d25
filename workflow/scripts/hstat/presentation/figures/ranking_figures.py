"""The figures of a run's statistics: its pairs, and its features."""

import numpy as np
import pandas as pd

from hstat.presentation.figures import bars, panel, text, verdicts
from hstat.presentation.figures.canvas import Canvas
from hstat.presentation.figures.captions import Captioner, Drawing
from hstat.presentation.figures.heatmap import draw_heatmap, features_by_rank
from hstat.presentation.figures.network import draw_network, links_of
from hstat.presentation.numbers import p_value
from hstat.presentation.results import confirmed_first

MOST_HEATMAP_FEATURES = 30
# More bars than this would not fit a page.
_MOST_PAIRS = 40
_MOST_FEATURES = 20
# Names wider than this, in inches, get rows that are high enough for two lines.
_ONE_LINE = 1.2


def has_heatmap(tell: Captioner) -> bool:
    return tell.record.features <= MOST_HEATMAP_FEATURES


def heatmap(pairs: pd.DataFrame, tell: Captioner) -> Drawing:
    features = len(features_by_rank(pairs))
    side = float(np.clip(0.42 * features, 1.8, 4.6))
    canvas = Canvas(tell.layout)
    ax = canvas.add_panel(0, 0, side, side)
    legend = draw_heatmap(ax, tell.named(pairs), tell.statistic, tell.language)
    panel.set_title(ax, tell("none_confirmed") if any(verdicts.of(pairs)) and not legend else "")
    notes = [*_pair_notes(pairs, tell), tell.note("framed", legend)]
    return tell.finish("interaction_heatmap", canvas, legend, notes, features=features)


def top_pairs(pairs: pd.DataFrame, count: int, tell: Captioner) -> Drawing:
    shown, refits = tell.named(pairs.head(min(count, _MOST_PAIRS))), tell.record.null_replicates
    canvas = Canvas(tell.layout)
    height = _bars_height(features_by_rank(shown), len(shown), two_lines=bool(refits))
    ax = canvas.add_panel(0, 0, 2.9, height)
    legend = bars.draw_top_pairs(ax, shown, tell.statistic, tell.language, null_band=bool(refits))
    smallest = 1 / (1 + refits)
    at_smallest = np.isclose(shown.get("p_refit_adjusted", np.nan), smallest).any()
    notes = [
        *_pair_notes(pairs, tell),
        tell.note("confirmed_first", tell.record.rank_by == "evidence"),
        tell.note("weak", (shown["weak"] & (shown[tell.statistic] > 0)).any()),
        tell.note("null_band", refits, replicates=refits),
        tell.note("too_few_replicates", "too_few_replicates" in tell.record.notes),
        tell.note("smallest_p", at_smallest, p=p_value(smallest)),
    ]
    which = tell.selection("pairs", len(shown), len(pairs))
    return tell.finish("top_pairs", canvas, legend, notes, which=which)


def feature_comparison(features: pd.DataFrame, pairs: pd.DataFrame, tell: Captioner) -> Drawing:
    shown = features.nlargest(_MOST_FEATURES, "H2_overall")
    partners = tell.named(bars.strongest_partners(pairs, list(shown["feature"])))
    canvas = Canvas(tell.layout)
    height = _bars_height(list(partners["feature"]), len(shown))
    left, right = (canvas.add_panel(0, at, 1.75, height) for at in (0, 1))
    bars.draw_overall(left, tell.named(shown), tell.language)
    legend = bars.draw_partners(right, partners, tell.language)
    right.tick_params(labelleft=False)
    notes = [
        verdicts.count_note(pairs, tell.language),
        _pooled_note(tell),
        tell.note("weak", partners["weak"].eq(True).any()),
    ]
    which = tell.selection("interacting", len(shown), len(features))
    places = tell.places(left=0, right=1)
    return tell.finish("feature_comparison", canvas, legend, notes, which=which, **places)


def importance(features: pd.DataFrame, tell: Captioner) -> Drawing:
    shown = tell.named(features.nlargest(_MOST_FEATURES, "pd_importance"))
    canvas = Canvas(tell.layout)
    height = _bars_height(list(shown["feature"]), len(shown))
    legend = bars.draw_importance(canvas.add_panel(0, 0, 2.05, height), shown, tell.language)
    notes = [_pooled_note(tell)]
    if (losses := shown["permutation_importance"]).notna().any():
        right = canvas.add_panel(0, 1, 2.05, height)
        label = tell("statistic_permutation")
        bars.draw_feature_bars(right, shown["feature"], losses.to_numpy(dtype=float), label)
        right.tick_params(labelleft=False)
        rows = tell(f"rows.{tell.record.scores_on}")
        notes.append(tell.note("permutation", rows=rows, **tell.places(right=1)))
    which = tell.selection("important", len(shown), len(features))
    left = tell.places(left=0)["left"] if losses.notna().any() else ""
    return tell.finish("importance", canvas, legend, notes, which=which, left=left)


def network(pairs: pd.DataFrame, tell: Captioner) -> Drawing:
    links = tell.named(links_of(confirmed_first(pairs), tell.statistic))
    nodes = len(features_by_rank(links))
    canvas = Canvas(tell.layout)
    ax = canvas.add_panel(0, 0, 6.0, float(np.clip(0.3 * nodes + 0.6, 1.8, 4.2)))
    legend = draw_network(ax, links, tell.statistic, tell.language)
    which = tell.selection("leading", len(links), len(pairs))
    return tell.finish("network", canvas, legend, _pair_notes(pairs, tell), which=which)


def _pair_notes(pairs: pd.DataFrame, tell: Captioner) -> list[str]:
    """What the ranking statistic is, how it was computed, and what the test found."""
    record = tell.record
    counts = {"features": record.features, "pair_features": record.pair_features}
    return [
        tell.note(tell.statistic),
        tell.note(record.estimator, rows=int(pairs["rows"].iloc[0])),
        _pooled_note(tell),
        tell.note("pairs_limited", "pairs_limited" in record.notes, **counts),
        tell.note("no_interaction", not pairs["strength"].any()),
        verdicts.count_note(pairs, tell.language),
    ]


def _pooled_note(tell: Captioner) -> str:
    return tell.note("pooled", tell.per_class, classes=len(tell.record.outputs))


def _bars_height(names: list[str], count: int, *, two_lines: bool = False) -> float:
    size = text.font_size("ytick.labelsize")
    two_lines |= any(text.width(text.printable(name), size) > _ONE_LINE for name in names)
    return float(np.clip(count * (0.3 if two_lines else 0.22), 0.5, 8.5))
