"""Draw the main figures, from the parquet files alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pandas as pd

from hstat.layout import RunFiles
from hstat.presentation.analysed import analysed
from hstat.presentation.figures import effect_figures, ranking_figures, score_figures, tables
from hstat.presentation.figures.captions import Captioner
from hstat.presentation.figures.interaction_plot import band_table
from hstat.presentation.figures.writing import FigureWriter, PlannedFigure, file_stem
from hstat.presentation.leading import effects_of, leading_pairs, sentence_of
from hstat.presentation.results import Results, confirmed_first, features_by_rank

_CURVES = 12
_SURFACES = 3


def run(
    files: RunFiles,
    threads: int,
    *,
    top_k_pairs: int,
    language: str,
    figure_formats: Sequence[str],
    labels: Mapping[str, str] | None = None,
    figure_style: str = "screen",
) -> None:
    results = Results(files)
    captioner = Captioner.of(results, language, labels, figure_style)
    planned = [
        *_interaction_plots(results, captioner, top_k_pairs),
        *_rankings(results, captioner, top_k_pairs),
        _curves(results),
        _surfaces(results),
        *_scores(results),
    ]
    writer = FigureWriter(files.figure_list, captioner, figure_formats)
    # These cost half as much as the further figures, so another process pays later.
    writer.draw(planned, len(planned) // 2, threads)
    if not ranking_figures.has_heatmap(captioner):
        counts = {
            "most": ranking_figures.MOST_HEATMAP_FEATURES,
            "features": captioner.record.features,
        }
        writer.skip("interaction_heatmap", captioner("caption.heatmap_skipped", **counts))
    writer.close()


def _interaction_plots(
    results: Results, captioner: Captioner, count: int
) -> Iterator[PlannedFigure]:
    pairs = leading_pairs(results.pairs, count)
    for (_, pair), effect in zip(pairs.iterrows(), effects_of(results, pairs), strict=True):
        names, table = (
            (pair["feature_1"], pair["feature_2"]),
            band_table(effect, captioner.language),
        )
        said = sentence_of(effect, results.record, captioner.labels, captioner.language)
        stem = results.files.plots / "interactions" / file_stem(pair["rank"], count, *names)
        yield PlannedFigure(
            partial(effect_figures.interaction_plot, table, pair, said), stem, table, names
        )


def _rankings(results: Results, captioner: Captioner, count: int) -> Iterator[PlannedFigure]:
    files, pairs, features = results.files, results.pairs, results.features
    overview = "interaction_heatmap" if ranking_figures.has_heatmap(captioner) else "network"
    draw = ranking_figures.network if overview == "network" else ranking_figures.heatmap
    for name, figure, data in (
        ("top_pairs", partial(ranking_figures.top_pairs, pairs, count), files.pairs),
        (overview, partial(draw, pairs), files.pairs),
        (
            "feature_comparison",
            partial(ranking_figures.feature_comparison, features, pairs),
            files.features,
        ),
        ("importance", partial(ranking_figures.importance, features), files.features),
    ):
        yield PlannedFigure(figure, files.plots / name, data)


def _curves(results: Results) -> PlannedFigure:
    features = list(results.features.nlargest(_CURVES, "pd_importance")["feature"])
    X = analysed(results, features)
    table = pd.concat(tables.curve(results, feature, X) for feature in features)
    stem = results.files.plots / "partial_dependence"
    return PlannedFigure(partial(effect_figures.partial_dependence, table), stem, table)


def _surfaces(results: Results) -> PlannedFigure:
    pairs = confirmed_first(results.pairs).head(_SURFACES)
    X = analysed(results, features_by_rank(pairs))
    shown = [by_class[0] for by_class in tables.surfaces_by_class(results, pairs, X)]
    draw = partial(effect_figures.top_surfaces, pairs, shown, len(results.pairs))
    return PlannedFigure(draw, results.files.plots / "top_surfaces", pd.concat(shown))


def _scores(results: Results) -> Iterator[PlannedFigure]:
    files = results.files
    # A model in memory may come without a target.
    if not files.predictions.exists():
        return
    scored = score_figures.Scored.of(results)
    figures = [score_figures.predicted_observed]
    if results.record.task == "classification":
        figures = [score_figures.roc] * bool(scored.roc_classes) + [score_figures.confusion_matrix]
    for figure in figures:
        yield PlannedFigure(
            partial(figure, scored), files.plots / figure.__name__, files.predictions
        )
