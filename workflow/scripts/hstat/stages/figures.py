"""Draw the further figures: every feature's effect, every top pair's, and the network."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

import pandas as pd

from hstat.arrays import Ints
from hstat.engine.explainer import Explainer
from hstat.layout import RunFiles
from hstat.presentation.figures import effect_figures, ranking_figures, tables
from hstat.presentation.figures.bars import strongest_partners
from hstat.presentation.figures.captions import Captioner
from hstat.presentation.figures.curves import liveliest_outputs
from hstat.presentation.figures.interaction_plot import band_table
from hstat.presentation.figures.writing import FigureWriter, PlannedFigure, file_stem
from hstat.presentation.results import Results, confirmed_first
from hstat.stages.loading import LoadedRun, load_grids, load_run
from hstat.statistics.ale import ale_table
from hstat.statistics.cells import with_row_counts
from hstat.statistics.grid import background_rows, point_columns
from hstat.statistics.ice import ice_table
from hstat.statistics.kinds import pair_effects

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
    labels: Mapping[str, str] | None = None,
    figure_style: str = "screen",
) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    results = Results(files)
    captioner = Captioner.of(results, language, labels, figure_style)
    ice_sample = background_rows(len(loaded.X), ice_rows, random_state)
    ale_sample = _explainer(
        loaded, background_rows(len(loaded.X), _ALE_ROWS, random_state), threads
    )
    pairs = confirmed_first(results.pairs).head(top_k_pairs)
    planned = chain(
        _network(results, captioner),
        _of_pairs(loaded, results, captioner, ale_sample, pairs),
        _of_features(loaded, results, ale_sample, ice_sample),
    )
    writer = FigureWriter(files.more_figure_list, captioner, figure_formats)
    writer.draw(planned, len(pairs) + len(results.features), threads)
    writer.close()


def _network(results: Results, captioner: Captioner) -> Iterator[PlannedFigure]:
    """Without a heatmap, it is one of the main figures."""
    if ranking_figures.has_heatmap(captioner):
        stem = results.files.plots / "overview" / "network"
        yield PlannedFigure(
            partial(ranking_figures.network, results.pairs), stem, results.files.pairs
        )


def _of_features(
    loaded: LoadedRun, results: Results, ale_sample: Explainer, ice_sample: Ints
) -> Iterator[PlannedFigure]:
    X, names = loaded.features, list(results.features["feature"])
    grids = load_grids(loaded.files, X)
    for at, pair in strongest_partners(results.pairs, names).iterrows():
        name, partner = pair["feature"], pair["partner"]
        _log.info("Drawing feature %d of %d: %s", at + 1, len(names), name)
        position = X.columns.get_loc(name)
        curve = tables.curve(results, name, X)
        ale = with_row_counts(ale_table(ale_sample, (position,)), X)
        ice = ice_table(loaded.output, loaded.X, loaded.weights, ice_sample, grids[position])
        ice = ice[ice["output"].isin(liveliest_outputs(curve, "pd", _MOST_CLASSES))]
        colour = None
        if pd.notna(partner):
            colour = X[partner].iloc[ice["row"].unique()]
            seen = point_columns(X[partner].iloc[ice["row"]])
            ice = ice.assign(partner_value=seen["value"], partner_level=seen["level"])
        yield PlannedFigure(
            partial(
                effect_figures.feature_effects, curve, ale, ice, colour, pair, len(ale_sample.X)
            ),
            loaded.files.plots / "features" / file_stem(at + 1, len(names), name),
            _stack(pd=curve, ale=ale, ice=ice),
        )


def _of_pairs(
    loaded: LoadedRun,
    results: Results,
    captioner: Captioner,
    ale_sample: Explainer,
    pairs: pd.DataFrame,
) -> Iterator[PlannedFigure]:
    X, ale_rows = loaded.features, len(ale_sample.X)
    for at, by_class in enumerate(tables.surfaces_by_class(results, pairs, X)):
        pair = pairs.iloc[at]
        names = pair["feature_1"], pair["feature_2"]
        _log.info("Drawing pair %d of %d: %s × %s", at + 1, len(pairs), *names)
        ales = with_row_counts(ale_table(ale_sample, tuple(X.columns.get_indexer(names))), X)
        for place, surface in enumerate(by_class[:_MOST_CLASSES], 1):
            output = surface["output"].iloc[0]
            ale = ales[ales["output"] == output]
            bands = band_table(pair_effects(surface, X, loaded.weights)[names], captioner.language)
            words = [*names, f"{place}-{output}"] if captioner.per_class else names
            yield PlannedFigure(
                partial(effect_figures.pair_effects, surface, ale, bands, pair, ale_rows),
                loaded.files.plots / "pairs" / file_stem(pair["rank"], len(pairs), *words),
                _stack(pd=surface, ale=ale, bands=bands),
                names,
            )


def _explainer(loaded: LoadedRun, rows: Ints, threads: int) -> Explainer:
    weights = None if loaded.weights is None else loaded.weights[rows]
    return Explainer(loaded.output, loaded.X.iloc[rows], weights, threads)


def _stack(**effects: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(table.assign(effect=effect) for effect, table in effects.items())
