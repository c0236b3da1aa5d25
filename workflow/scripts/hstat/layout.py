"""Where each result lives. docs/outputs.md gives the columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

# Of manifests and exports. Those that state none have format 1.
FORMAT_VERSION = 2


class _HasFolder(Protocol):
    @property
    def folder(self) -> Path: ...


class _File:
    """An attribute that is a path inside its owner's folder."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, owner: _HasFolder, _: type) -> Path:
        return owner.folder / self.name


@dataclass(frozen=True)
class _Folder:
    folder: Path

    @classmethod
    def names(cls) -> list[str]:
        return [file.name for file in vars(cls).values() if isinstance(file, _File)]


class ResultFiles(_Folder):
    """The files under results/ itself."""

    summary = _File("summary.parquet")
    runs = _File("runs.parquet")
    findings = _File("summary.txt")
    workbook = _File("summary.xlsx")
    index = _File("index.html")
    logs = _File("logs")


class DatasetFiles(_Folder):
    """The files under results/DATASET."""

    logs = _File("logs")
    raw = _File("raw.parquet")
    processed = _File("processed.parquet")
    preparation = _File("preparation.parquet")
    left_out = _File("left_out.parquet")
    rows = _File("rows.parquet")
    record = _File("dataset.json")
    units = _File("units.parquet")
    dependence = _File("dependence.json")

    # No folder of their own, since a model may have any plain name.
    def pair_test(self, variant: str) -> Path:
        return self.folder / f"test-{variant}.parquet"

    def pair_test_record(self, variant: str) -> Path:
        return self.folder / f"test-{variant}.json"


class RunFiles(_Folder):
    """The files under results/DATASET/MODEL."""

    logs = _File("logs")
    model = _File("model.joblib")
    encoding = _File("encoding.parquet")
    split = _File("split.parquet")
    scores = _File("scores.parquet")
    predictions = _File("predictions.parquet")
    candidates = _File("candidates.parquet")
    permutation = _File("permutation.parquet")
    training = _File("training.json")
    grid = _File("grid.parquet")
    background = _File("background.parquet")
    pd1d = _File("pd1d.parquet")
    grid_variances = _File("grid_variances.parquet")
    feature_variances = _File("feature_variances.parquet")
    triple_variances = _File("triple_variances.parquet")
    pair_list = _File("pair_list.parquet")
    output = _File("output.json")
    surfaces_folder = _File("pd2d/surfaces")
    variances_folder = _File("pd2d/variances")
    null_model = _File("replicates/null_model.parquet")
    pairs = _File("pairs.parquet")
    pairs_by_class = _File("pairs_by_class.parquet")
    features = _File("features.parquet")
    features_by_class = _File("features_by_class.parquet")
    triples = _File("triples.parquet")
    metrics = _File("metrics.parquet")
    record = _File("analysis.json")
    plots = _File("plots")
    figure_list = _File("figures.parquet")
    more_figure_list = _File("more_figures.parquet")
    workbook = _File("workbook.xlsx")
    report = _File("report.html")
    manifest = _File("manifest.json")
    exports = _File("exports")

    @property
    def dataset(self) -> DatasetFiles:
        return DatasetFiles(self.folder.parent)

    def candidate(self, name: str) -> Path:
        return self.folder / "candidates" / f"{name}.parquet"

    def surfaces(self, batch: int | str, batches: int | str) -> Path:
        """Batches count from 1."""
        return self.surfaces_folder / f"{batch}-of-{batches}.parquet"

    def variances(self, batch: int | str, batches: int | str) -> Path:
        return self.variances_folder / f"{batch}-of-{batches}.parquet"

    def replicate(self, kind: str, number: int | str) -> Path:
        """`kind` is null or bootstrap. Replicates count from 1."""
        return self.folder / "replicates" / kind / f"{number}.parquet"

    def null_replicate(self, number: int) -> Path:
        return self.replicate("null", number)

    def bootstrap_replicate(self, number: int) -> Path:
        return self.replicate("bootstrap", number)
