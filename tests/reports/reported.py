"""Finished runs with their resolved settings, and the report stages called on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from hstat.config.runs import resolve
from hstat.layout import RunFiles
from hstat.presentation.leading import leading_pairs
from hstat.presentation.results import Results
from hstat.presentation.text.described_run import DescribedRun
from hstat.stages import report, workbook
from runs import finished_run


def table(rows=160, seed=0):
    """Only a and b interact."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-1, 1, (rows, 3)), columns=["a", "b", "c"])
    frame["kind"] = random.choice(["red", "green", "blue"], rows)
    noise = random.normal(0, 0.1, rows)
    return frame.assign(y=4 * frame.a * frame.b + frame.a + frame.b + (frame.kind == "red") + noise)


def additive(rows=160):
    """Nothing interacts."""
    frame = table(rows)
    return frame.assign(y=frame.a + frame.b + np.random.default_rng(5).normal(0, 0.3, rows))


@dataclass
class Reported:
    files: RunFiles
    settings: dict

    def described(self, language="en"):
        top_k_pairs = self.settings["report"]["top_k_pairs"]
        return DescribedRun(Results(self.files), self.settings, top_k_pairs, language)

    def workbook(self, **changed):
        keys = ("top_k_pairs", "language", "sheet_names", "max_sheet_cells")
        chosen = {key: self.settings["report"][key] for key in keys} | changed
        workbook.run(self.files, 1, settings=self.settings, **chosen)
        return self.files.workbook

    def report(self, language="en"):
        report.run(self.files, 1, settings=self.settings, top_k_pairs=10, language=language)
        return self.files.report


def reported(folder, frame, target="y", *, dataset=None, model=None, **analysis):
    """`frame` is a DataFrame or a path. The figures are dots and a skipped one, to save time."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    path = frame
    if isinstance(frame, pd.DataFrame):
        path = folder / "table.parquet"
        frame.to_parquet(path)
    config = {
        "datasets": {"data": {"path": str(path), "target_column": target, **(dataset or {})}},
        "models": {"model": model or {"model_type": "random_forest", "n_estimators": 10}},
        "analysis": analysis,
    }
    (run,) = resolve(config).runs
    keywords = {"model_type": run.model_type, "model_settings": run.model_settings}
    files = finished_run(folder, path, target, **run.table, **run.analysis, **keywords)
    files.plots.mkdir(exist_ok=True)
    Image.new("RGB", (1, 1)).save(files.plots / "top_pairs.png")
    listed = [
        ("interaction_heatmap", "", "", True, "No heatmap: too many features.", "", ""),
        ("top_pairs", "plots/top_pairs.png", "pairs.parquet", False, "The top pairs.", "", ""),
    ]
    for pair in leading_pairs(pd.read_parquet(files.pairs), 10).itertuples():
        file = f"plots/pair{pair.rank}.png"
        Image.new("RGB", (7, 5 + pair.rank)).save(files.folder / file)
        listed.append(
            ("interaction_plot", file, "", False, "A pair.", pair.feature_1, pair.feature_2)
        )
    columns = ["name", "file", "data", "skipped", "caption", "feature_1", "feature_2"]
    figures = pd.DataFrame(listed, columns=columns)
    figures.to_parquet(files.figure_list)
    figures.head(0).to_parquet(files.more_figure_list)
    return Reported(files, run.settings)
