"""Fit the additive model from which the null replicates draw their responses."""

from hstat.layout import RunFiles
from hstat.models.scores import ObservedRows
from hstat.stages.dependence import load_units
from hstat.stages.loading import load_training_data
from hstat.statistics.null_model import fit_additive
from hstat.storage import write_table


def run(files: RunFiles, threads: int, *, random_state: int) -> None:
    data, train = load_training_data(files)
    rows = ObservedRows(data.X, data.y, data.weights).take(train)
    units = load_units(files.dataset, train)
    additive = fit_additive(rows.X, rows.y, rows.weights, data.task, random_state, units)
    additive.insert(0, "row", train)
    write_table(additive, files.null_model)
