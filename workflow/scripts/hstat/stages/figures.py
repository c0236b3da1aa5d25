"""Draw the further figures: every feature's effect, every top pair's, and the network."""

import logging
from collections.abc import Iterator, Sequence

import pandas as pd

from hstat.arrays import Ints
from hstat.engine.explainer import Explainer
from hstat.layout import RunFiles
from hstat.presentation.figures import effect_sheets, ranking_sheets, style, tables
from hstat.presentation.figures.captions import Drawing, Narrator
from hstat.presentation.figures.curves import liveliest_outputs
from hstat.presentation.figures.gallery import Gallery, file_stem
from hstat.presentation.results import Results
from hstat.stages.loading import LoadedRun, load_grids, load_run
from hstat.statistics.ale import ale_table
from hstat.statistics.cells import with_row_counts
from hstat.statistics.grid import background_rows, point_columns
from hstat.statistics.ice import ice_table

# Enough for 500 rows in each bin of a curve, and 25 in each cell of a surface.
_ALE_ROWS = 10_000
# ICE and surfaces show one class at a time.
_MOST_CLASSES = 3

_log = logging.getLogger(__name__)


def run(
    files: RunFiles,
    threads: int,
    *,
    scale: str,
    multiclass: str,
    positive_class: object,
    top_k_pairs: int,
    language: str,
    figure_formats: Sequence[str],
    ice_rows: int,
    random_state: int,
) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    results = Results(files)
    tell = Narrator(results.facts, language)
    ice_sample = background_rows(len(loaded.X), ice_rows, random_state)
    ale_sample = _explainer(
        loaded, background_rows(len(loaded.X), _ALE_ROWS, random_state), threads
    )
    gallery = Gallery(files.more_figure_list, figure_formats)
    # Each figure is written as soon as it is drawn: there can be thousands.
    with style.for_print():
        if ranking_sheets.has_heatmap(results):
            network = ranking_sheets.network(results, tell)
            gallery.add(network, files.plots / "overview" / network.name, files.pairs)
        for stem, drawing, table in _of_features(loaded, results, tell, ale_sample, ice_sample):
            gallery.add(drawing, files.plots / "features" / stem, table)
        for stem, drawing, table in _of_pairs(loaded, results, tell, ale_sample, top_k_pairs):
            gallery.add(drawing, files.plots / "pairs" / stem, table)
    gallery.close()


def _of_features(
    loaded: LoadedRun, results: Results, tell: Narrator, ale_sample: Explainer, ice_sample: Ints
) -> Iterator[tuple[str, Drawing, pd.DataFrame]]:
    X, features = loaded.X, results.features
    grids = load_grids(loaded.files, X)
    for number, (name, partner) in enumerate(features[["feature", "partner"]].to_numpy(), 1):
        _log.info("Drawing feature %d of %d: %s", number, len(features), name)
        position = X.columns.get_loc(name)
        curve = tables.curve(results, name, X)
        ale = with_row_counts(ale_table(ale_sample, (position,)), X)
        ice = ice_table(loaded.output, X, loaded.weights, ice_sample, grids[position])
        ice = ice[ice["output"].isin(liveliest_outputs(curve, "pd", _MOST_CLASSES))]
        colour = None
        if pd.notna(partner):
            colour = X[partner].iloc[ice["row"].unique()]
            seen = point_columns(X[partner].iloc[ice["row"]])
            ice = ice.assign(partner_value=seen["value"], partner_level=seen["level"])
        drawing = effect_sheets.feature_effects(curve, ale, ice, colour, tell, len(ale_sample.X))
        yield file_stem(number, len(features), name), drawing, _stack(pd=curve, ale=ale, ice=ice)


def _of_pairs(
    loaded: LoadedRun, results: Results, tell: Narrator, ale_sample: Explainer, count: int
) -> Iterator[tuple[str, Drawing, pd.DataFrame]]:
    X, pairs = loaded.X, results.pairs.head(count)
    surfaces = tables.surfaces_by_class(results, pairs, X)
    for (rank, *pair), by_class in zip(
        pairs[["rank", *tables.PAIR]].to_numpy(), surfaces, strict=True
    ):
        _log.info("Drawing pair %d of %d: %s × %s", rank, len(pairs), *pair)
        ales = with_row_counts(ale_table(ale_sample, tuple(X.columns.get_indexer(pair))), X)
        for place, surface in enumerate(by_class[:_MOST_CLASSES], 1):
            output = surface["output"].iloc[0]
            ale = ales[ales["output"] == output]
            drawing = effect_sheets.pair_effects(surface, ale, rank, tell, len(ale_sample.X))
            names = [*pair, f"{place}-{output}"] if tell.per_class else pair
            yield file_stem(rank, len(pairs), *names), drawing, _stack(pd=surface, ale=ale)


def _explainer(loaded: LoadedRun, rows: Ints, threads: int) -> Explainer:
    weights = None if loaded.weights is None else loaded.weights[rows]
    return Explainer(loaded.output, loaded.X.iloc[rows], weights, threads)


def _stack(**effects: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(table.assign(effect=effect) for effect, table in effects.items())
