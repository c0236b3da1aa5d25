"""Draw the main figures, from the parquet files alone."""

from collections.abc import Sequence

import pandas as pd

from hstat.layout import RunFiles
from hstat.presentation.figures import effect_sheets, ranking_sheets, style, tables
from hstat.presentation.figures.captions import Drawing, Narrator
from hstat.presentation.figures.gallery import Gallery
from hstat.presentation.figures.rankings import features_by_rank
from hstat.presentation.results import Results

_CURVES = 12
_SURFACES = 3


def run(
    files: RunFiles,
    threads: int,
    *,
    top_k_pairs: int,
    language: str,
    figure_formats: Sequence[str],
) -> None:
    results = Results(files)
    tell = Narrator(results.facts, language)
    gallery = Gallery(files.figure_list, figure_formats)
    has_heatmap = ranking_sheets.has_heatmap(results)
    with style.for_print():
        drawings = [
            (ranking_sheets.top_pairs(results, tell, top_k_pairs), files.pairs),
            (ranking_sheets.feature_comparison(results, tell), files.features),
            _curves(results, tell),
            _surfaces(results, tell),
        ]
        if has_heatmap:
            drawings.insert(0, (ranking_sheets.heatmap(results, tell), files.pairs))
        else:
            drawings.append((ranking_sheets.network(results, tell), files.pairs))
            counts = {
                "most": ranking_sheets.MOST_HEATMAP_FEATURES,
                "features": results.facts["features"],
            }
            gallery.skip("interaction_heatmap", tell("caption.heatmap_skipped", **counts))
        for drawing, data in drawings:
            gallery.add(drawing, files.plots / drawing.name, data)
    gallery.close()


def _curves(results: Results, tell: Narrator) -> tuple[Drawing, pd.DataFrame]:
    features = list(results.features.nlargest(_CURVES, "pd_importance")["feature"])
    X = tables.analysed(results, features)
    table = pd.concat(tables.curve(results, feature, X) for feature in features)
    return effect_sheets.partial_dependence(table, tell), table


def _surfaces(results: Results, tell: Narrator) -> tuple[Drawing, pd.DataFrame]:
    pairs = results.pairs.head(_SURFACES)
    X = tables.analysed(results, features_by_rank(pairs))
    shown = [by_class[0] for by_class in tables.surfaces_by_class(results, pairs, X)]
    return effect_sheets.top_surfaces(pairs, shown, tell, len(results.pairs)), pd.concat(shown)
