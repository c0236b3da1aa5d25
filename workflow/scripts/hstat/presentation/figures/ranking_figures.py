"""The figures of a run's statistics: its pairs, and its features."""

import numpy as np
import pandas as pd

from hstat.presentation.figures import bars, panel, text, verdicts
from hstat.presentation.figures.canvas import Canvas
from hstat.presentation.figures.captions import Captioner, Drawing
from hstat.presentation.figures.heatmap import draw_heatmap
from hstat.presentation.figures.network import draw_network, links_of
from hstat.presentation.numbers import p_value
from hstat.presentation.results import confirmed_first, features_by_rank

MOST_HEATMAP_FEATURES = 30
# More bars than this would not fit a page.
_MOST_PAIRS = 40
_MOST_FEATURES = 20
# Names wider than this, in inches, get rows that are high enough for two lines.
_ONE_LINE = 1.2


def has_heatmap(captioner: Captioner) -> bool:
    return captioner.record.features <= MOST_HEATMAP_FEATURES


def heatmap(pairs: pd.DataFrame, captioner: Captioner) -> Drawing:
    features = len(features_by_rank(pairs))
    side = float(np.clip(0.42 * features, 1.8, 4.6))
    canvas = Canvas(captioner.layout)
    ax = canvas.add_panel(0, 0, side, side)
    legend = draw_heatmap(ax, captioner.named(pairs), captioner.statistic, captioner.language)
    panel.set_title(
        ax, captioner("none_confirmed") if any(verdicts.of(pairs)) and not legend else ""
    )
    notes = [*_pair_notes(pairs, captioner), captioner.note("framed", legend)]
    return captioner.finish("interaction_heatmap", canvas, legend, notes, features=features)


def top_pairs(pairs: pd.DataFrame, count: int, captioner: Captioner) -> Drawing:
    shown, refits = (
        captioner.named(pairs.head(min(count, _MOST_PAIRS))),
        captioner.record.null_replicates,
    )
    canvas = Canvas(captioner.layout)
    height = _bars_height(features_by_rank(shown), len(shown), two_lines=bool(refits))
    ax = canvas.add_panel(0, 0, 2.9, height)
    legend = bars.draw_top_pairs(
        ax, shown, captioner.statistic, captioner.language, null_band=bool(refits)
    )
    smallest = 1 / (1 + refits)
    at_smallest = np.isclose(shown.get("p_refit_adjusted", np.nan), smallest).any()
    notes = [
        *_pair_notes(pairs, captioner),
        captioner.note("confirmed_first", captioner.record.rank_by == "evidence"),
        captioner.note("weak", (shown["weak"] & (shown[captioner.statistic] > 0)).any()),
        captioner.note("null_band", refits, replicates=refits),
        captioner.note("too_few_replicates", "too_few_replicates" in captioner.record.notes),
        captioner.note("smallest_p", at_smallest, p=p_value(smallest)),
    ]
    which = captioner.selection("pairs", len(shown), len(pairs))
    return captioner.finish("top_pairs", canvas, legend, notes, which=which)


def feature_comparison(
    features: pd.DataFrame, pairs: pd.DataFrame, captioner: Captioner
) -> Drawing:
    shown = features.nlargest(_MOST_FEATURES, "H2_overall")
    partners = captioner.named(bars.strongest_partners(pairs, list(shown["feature"])))
    canvas = Canvas(captioner.layout)
    height = _bars_height(list(partners["feature"]), len(shown))
    left, right = (canvas.add_panel(0, at, 1.75, height) for at in (0, 1))
    bars.draw_overall(left, captioner.named(shown), captioner.language)
    legend = bars.draw_partners(right, partners, captioner.language)
    right.tick_params(labelleft=False)
    notes = [
        verdicts.count_note(pairs, captioner.language),
        _pooled_note(captioner),
        captioner.note("weak", partners["weak"].eq(True).any()),
    ]
    which = captioner.selection("interacting", len(shown), len(features))
    places = captioner.places(left=0, right=1)
    return captioner.finish("feature_comparison", canvas, legend, notes, which=which, **places)


def importance(features: pd.DataFrame, captioner: Captioner) -> Drawing:
    shown = captioner.named(features.nlargest(_MOST_FEATURES, "pd_importance"))
    canvas = Canvas(captioner.layout)
    height = _bars_height(list(shown["feature"]), len(shown))
    legend = bars.draw_importance(canvas.add_panel(0, 0, 2.05, height), shown, captioner.language)
    notes = [_pooled_note(captioner)]
    if (losses := shown["permutation_importance"]).notna().any():
        right = canvas.add_panel(0, 1, 2.05, height)
        label = captioner("statistic_permutation")
        bars.draw_feature_bars(right, shown["feature"], losses.to_numpy(dtype=float), label)
        right.tick_params(labelleft=False)
        rows = captioner(f"rows.{captioner.record.scores_on}")
        notes.append(captioner.note("permutation", rows=rows, **captioner.places(right=1)))
    which = captioner.selection("important", len(shown), len(features))
    left = captioner.places(left=0)["left"] if losses.notna().any() else ""
    return captioner.finish("importance", canvas, legend, notes, which=which, left=left)


def network(pairs: pd.DataFrame, captioner: Captioner) -> Drawing:
    links = captioner.named(links_of(confirmed_first(pairs), captioner.statistic))
    nodes = len(features_by_rank(links))
    canvas = Canvas(captioner.layout)
    ax = canvas.add_panel(0, 0, 6.0, float(np.clip(0.3 * nodes + 0.6, 1.8, 4.2)))
    legend = draw_network(ax, links, captioner.statistic, captioner.language)
    which = captioner.selection("leading", len(links), len(pairs))
    return captioner.finish("network", canvas, legend, _pair_notes(pairs, captioner), which=which)


def _pair_notes(pairs: pd.DataFrame, captioner: Captioner) -> list[str]:
    """What the ranking statistic is, how it was computed, and what the test found."""
    record = captioner.record
    counts = {"features": record.features, "pair_features": record.pair_features}
    is_tiled = record.estimator == "exact" and record.tile_seed is not None
    estimator = "tiles" if is_tiled else record.estimator
    return [
        captioner.note(captioner.statistic),
        captioner.note(estimator, rows=int(pairs["rows"].max())),
        _pooled_note(captioner),
        captioner.note("pairs_limited", "pairs_limited" in record.notes, **counts),
        captioner.note("no_interaction", not pairs["strength"].any()),
        verdicts.count_note(pairs, captioner.language),
    ]


def _pooled_note(captioner: Captioner) -> str:
    return captioner.note("pooled", captioner.per_class, classes=len(captioner.record.outputs))


def _bars_height(names: list[str], count: int, *, two_lines: bool = False) -> float:
    size = text.font_size("ytick.labelsize")
    two_lines |= any(text.width(text.printable(name), size) > _ONE_LINE for name in names)
    return float(np.clip(count * (0.3 if two_lines else 0.22), 0.5, 8.5))
