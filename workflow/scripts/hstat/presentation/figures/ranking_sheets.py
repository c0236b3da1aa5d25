"""The figures of a run's H statistics."""

import numpy as np
import pandas as pd

from hstat.presentation import p_values
from hstat.presentation.figures import rankings, text
from hstat.presentation.figures.captions import Drawing, Narrator
from hstat.presentation.figures.network import draw_network, links_of
from hstat.presentation.figures.sheet import Sheet
from hstat.presentation.results import Results

MOST_HEATMAP_FEATURES = 30
# More bars than this would not fit a page.
_MOST_PAIRS = 40
_MOST_FEATURES = 20
# Names wider than this, in inches, get rows that are high enough for two lines.
_ONE_LINE = 1.2


def has_heatmap(results: Results) -> bool:
    return bool(results.facts["features"] <= MOST_HEATMAP_FEATURES)


def heatmap(results: Results, tell: Narrator) -> Drawing:
    pairs = results.pairs
    features = len(rankings.features_by_rank(pairs))
    side = float(np.clip(0.42 * features, 1.8, 4.6))
    sheet = Sheet()
    ax = sheet.add_panel(0, 0, side, side)
    rankings.draw_heatmap(ax, pairs, results.facts["rank_by"], tell.language)
    return tell.finish(
        "interaction_heatmap", sheet, [], _pair_notes(results, tell), features=features
    )


def top_pairs(results: Results, tell: Narrator, count: int) -> Drawing:
    pairs, facts = results.pairs.head(min(count, _MOST_PAIRS)), results.facts
    tested = "null_high" in pairs
    sheet = Sheet()
    ax = sheet.add_panel(0, 0, 3.6, _bars_height(rankings.features_by_rank(pairs), len(pairs)))
    legend = rankings.draw_top_pairs(ax, pairs, facts["rank_by"], tell.language, null_band=tested)
    notes = [
        *_pair_notes(results, tell),
        tell.note("weak", (pairs["weak"] & (pairs[facts["rank_by"]] > 0)).any()),
        tell.note("null_band", tested, replicates=facts["null_replicates"]),
        *_few_replicates_notes(pairs, tell),
        tell.note("not_tested", not tested),
    ]
    which = tell.selection("pairs", len(pairs), len(results.pairs))
    return tell.finish("top_pairs", sheet, legend, notes, which=which)


def _few_replicates_notes(pairs: pd.DataFrame, tell: Narrator) -> list[str]:
    count = tell.facts["null_replicates"]
    at_smallest = p_values.has_smallest(pairs.get("p_adjusted", ()), count)
    return [
        tell.note("too_few_replicates", "too_few_replicates" in tell.facts["notes"]),
        tell.note("smallest_p", at_smallest, p=p_values.written(p_values.smallest(count))),
        tell.note("unsettled", len(p_values.unsettled(pairs, count))),
    ]


def feature_comparison(results: Results, tell: Narrator) -> Drawing:
    features = results.features.nlargest(_MOST_FEATURES, "H2_overall")
    names = list(features["feature"])
    partners = rankings.strongest_partners(results.pairs, names)
    sheet = Sheet()
    left, right = (sheet.add_panel(0, at, 1.7, _bars_height(names, len(names))) for at in (0, 1))
    rankings.draw_overall(left, features, tell.language)
    legend = rankings.draw_partners(right, partners, tell.language)
    right.tick_params(labelleft=False)
    notes = [
        tell.note("pooled", tell.per_class, classes=len(results.facts["outputs"])),
        tell.note("weak", legend),
    ]
    which = tell.selection("interacting", len(names), len(results.features))
    return tell.finish("feature_comparison", sheet, legend, notes, which=which)


def network(results: Results, tell: Narrator) -> Drawing:
    statistic = results.facts["rank_by"]
    links = links_of(results.pairs, statistic)
    nodes = len(rankings.features_by_rank(links))
    sheet = Sheet()
    ax = sheet.add_panel(0, 0, 6.0, float(np.clip(0.3 * nodes + 0.6, 1.8, 4.2)))
    draw_network(ax, links, statistic, tell.language)
    which = tell.selection("pairs", len(links), len(results.pairs))
    return tell.finish("network", sheet, [], _pair_notes(results, tell), which=which)


def _pair_notes(results: Results, tell: Narrator) -> list[str]:
    pairs = results.pairs
    return [
        *tell.pair_notes(int(pairs["rows"].iloc[0])),
        tell.note("no_interaction", not pairs["strength"].any()),
    ]


def _bars_height(names: list[str], bars: int) -> float:
    size = text.font_size("ytick.labelsize")
    long = any(text.width(text.printable(name), size) > _ONE_LINE for name in names)
    return float(np.clip(bars * (0.3 if long else 0.22), 0.5, 8.5))
