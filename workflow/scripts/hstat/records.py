"""What the JSON files of the results hold, as types. docs/outputs.md explains each key.

A key that format 1 lacked has a default, so that `hstat audit` reads the results of that format.
"""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from hstat.storage import read_json, write_json


@dataclass(frozen=True, kw_only=True)
class Record:
    """A JSON object with a key for each field, in their order."""

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.from_json(read_json(path))

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        held = (each for each in fields(cls) if each.name in content)
        return cls(**{each.name: _typed(content[each.name], each.type) for each in held})

    @classmethod
    def fields_of(cls, record: Self) -> dict[str, Any]:
        """This class's part of a record, as keywords for another class that extends this one."""
        return {each.name: getattr(record, each.name) for each in fields(cls)}

    def write(self, path: Path) -> None:
        write_json(asdict(self), path)


def _typed(value: Any, annotation: Any) -> Any:
    """A record within a record may be optional."""
    for kind in (annotation, *get_args(annotation)):
        if value is not None and isinstance(kind, type) and issubclass(kind, Record):
            return kind.from_json(value)
    return value


@dataclass(frozen=True, kw_only=True)
class DatasetRecord(Record):
    """dataset.json: the table, and the roles of its analysed columns."""

    path: str
    sha256: str | None = None  # of the file, if there is one
    task: str
    target: str
    target_transform: str = "none"
    weight: str | None
    group: str | None = None
    time: str | None = None
    features: list[str]
    categorical: list[str]
    feature_groups: dict[str, list[str]] = field(default_factory=dict)
    class_order: list[str] | None = None
    units: dict[str, str] = field(default_factory=dict)  # of measurement, by column
    duplicate_rows: int = 0
    raw_rows: int
    rows: int


@dataclass(frozen=True, kw_only=True)
class DependenceRecord(Record):
    """dependence.json: which rows are alike, and how that is allowed for."""

    kind: Literal["none", "groups", "time", "file_order"] = "none"
    column: str | None = None
    declared: bool = False
    searched: bool = False
    units: int = 0
    block_rows: int | None = None
    correlation: float | None = None
    copies: int = 0
    adjusted_for: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TestRecord(Record):
    """test-VARIANT.json: how the test of the data went."""

    __test__ = False  # for pytest

    scale: str
    pairs: int
    level: float
    confirmed: int = 0
    rows: int = 0
    sampled: bool = False
    screened: bool = False
    pairs_in_full: int = 0
    pairs_in_model: int = 0
    untestable: str = ""


@dataclass(frozen=True, kw_only=True)
class RunTestRecord(TestRecord):
    """The test, beside one run's table of pairs."""

    confirmed_elsewhere: list[list[str]]  # the confirmed pairs that the table lacks


@dataclass(frozen=True, kw_only=True)
class ReferenceScores(Record):
    """One score of a named model and of a quick one, on the same test rows."""

    metric: str
    model: float
    reference: float


@dataclass(frozen=True, kw_only=True)
class FitRecord(Record):
    """How the model came about. The defaults suit one that was fitted elsewhere."""

    poor_model: bool
    model_parameters: dict[str, Any]
    scores_on: str = "all_rows"
    train_rows: int = 0
    test_rows: int = 0
    stratified: bool = False
    split_by: str = "rows"
    cv_folds: int = 0
    cv_rows: int = 0
    candidate: str | None = None
    candidates: int = 0
    fitted_type: str = "file"
    fitted_settings: dict[str, Any] = field(default_factory=dict)
    fitted_trees: int | None = None
    fitted_depth: int | None = None
    weak_model: bool = False
    reference: ReferenceScores | None = None


@dataclass(frozen=True, kw_only=True)
class ModelRecord(FitRecord):
    """What training.json and analysis.json both say of the model and its data."""

    task: str
    target: str
    classes: list[str]
    prepared_rows: int
    features: int
    weighted: bool
    group_dummies: bool
    model_type: str
    model_class: str


@dataclass(frozen=True, kw_only=True)
class TrainingRecord(ModelRecord):
    """training.json."""

    too_small_to_stratify: bool = False
    model_classes: list[Any] | None = None
    target_factor: float = 1.0


@dataclass(frozen=True, kw_only=True)
class PredictionReason(Record):
    """Why the model's trees were not used."""

    kind: str
    name: str


@dataclass(frozen=True, kw_only=True)
class ExplainedRecord(Record):
    """What output.json and analysis.json both say of the output f, and of how it was measured."""

    output: str
    outputs: list[str]
    output_kind: str
    scale: str
    method: str
    prediction_reason: PredictionReason | None = None
    exact_rows: int
    background_rows: int
    tile_seed: int | None = None  # None unless the pairs were estimated in tiles
    pair_features: int
    threeway_features: int


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Record):
    """The keys of the config that chose the output."""

    scale: str
    multiclass: str
    positive_class: Any


@dataclass(frozen=True, kw_only=True)
class OutputRecord(ExplainedRecord):
    """output.json."""

    output_settings: OutputSettings


@dataclass(frozen=True, kw_only=True)
class AnalysisRecord(ExplainedRecord, ModelRecord):
    """analysis.json. Only a model in memory that comes without a target has no test."""

    test: RunTestRecord | None = None
    dependence: DependenceRecord = field(default_factory=DependenceRecord)
    var_f: float
    batches: int
    estimator: str
    rank_by: str
    feature_statistic: str
    null_replicates: int
    bootstrap_replicates: int
    top_k_pairs: int | None
    notes: list[str]
