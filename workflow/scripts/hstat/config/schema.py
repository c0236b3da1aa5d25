"""Every key of the config, with its default. docs/config.md is generated from this file."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from hstat import limits
from hstat.config import values
from hstat.models.catalog import MODEL_TYPES

# A column, class or sheet. Numbers stay numbers: the reader matches 2020 to a header's "2020".
Name = Annotated[str | int | float, BeforeValidator(values.name)]
Names = Annotated[list[Name], BeforeValidator(values.as_list)]
Text = Annotated[str, BeforeValidator(values.text)]
FilePath = Annotated[Text, AfterValidator(values.file_path)]
Count = Annotated[int, BeforeValidator(values.not_boolean)]
Row = Annotated[Count, Field(ge=1)]
Replicates = Annotated[Count, Field(ge=0, le=limits.MAX_REPLICATES)]
Chosen = BeforeValidator(values.lowered)
Mapping = BeforeValidator(values.as_mapping)
SomeNames = Annotated[Names, Field(min_length=1), AfterValidator(values.each_once)]
DateParts = Annotated[
    list[Annotated[Literal["year", "month", "weekday", "hour"], Chosen]],
    BeforeValidator(values.as_list),
    Field(min_length=1),
    AfterValidator(values.distinct),
]

RECIPES: dict[str, dict[str, Any]] = {
    "standard": {
        "estimator": "exact",
        "rank_by": "evidence",
        "group_dummies": True,
        "multiclass": "per_class",
        "feature_statistic": "overall",
        "stratify": True,
        "split_by_unit": True,
        "curve_rows": "all",
        "pd_sample_size": "auto",
    },
    "classic": {
        "estimator": "grid",
        "rank_by": "H2",
        "group_dummies": False,
        "multiclass": "max",
        "feature_statistic": "unexplained",
        "stratify": False,
        "split_by_unit": False,
        "curve_rows": "sample",
        "pd_sample_size": 500,
    },
}
_STANDARD = RECIPES["standard"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, content: Any) -> Any:
        """A heading whose lines are all commented out is YAML's null."""
        return {} if content is None else content


class AnalysisConfig(Section):
    """What is computed."""

    recipe: Annotated[Literal["standard", "classic"], Chosen] = "standard"
    """Sets the next nine keys at once; see [recipes.md](recipes.md)."""
    estimator: Annotated[Literal["exact", "grid"], Chosen] = _STANDARD["estimator"]
    """PD at the rows' own values, or interpolated from the grid."""
    rank_by: Literal["evidence", "pure_strength", "strength", "H2"] = _STANDARD["rank_by"]
    """What orders the pairs. `evidence` puts the confirmed pairs first, and orders them and the
    rest by `pure_strength`."""
    group_dummies: bool = _STANDARD["group_dummies"]
    """Whether a category is one feature, or one feature a level."""
    multiclass: Annotated[Literal["per_class", "max"], Chosen] = _STANDARD["multiclass"]
    """With more than two classes, explain each class's probability, or the largest."""
    feature_statistic: Annotated[Literal["overall", "unexplained"], Chosen] = _STANDARD[
        "feature_statistic"
    ]
    """Which per-feature statistic is the `H2` of `features.parquet`."""
    stratify: bool = _STANDARD["stratify"]
    """Whether the split keeps the classes' shares."""
    split_by_unit: bool = _STANDARD["split_by_unit"]
    """Whether dependent rows, and copies of a row, stay on one side of the split."""
    curve_rows: Annotated[Literal["all", "sample"], Chosen] = _STANDARD["curve_rows"]
    """The rows that PD curves and surfaces average over: [as many as the statistics
    use](statistics.md#which-rows), or the sample of `pd_sample_size`. The `grid` estimator
    always takes the sample."""
    pd_sample_size: Annotated[int | Literal["auto"], BeforeValidator(values.sample_size)] = (
        _STANDARD["pd_sample_size"]
    )
    """Rows in the background of the grid, and of outputs that are not sums over trees. `auto` is
    500, but a boosted probability gets [as many as it needs](statistics.md#which-rows)."""
    random_state: Count = Field(default=42, ge=0, lt=2**32)
    """Seeds the split, the background, the replicates and, unless it has its own, the model."""
    test_size: float = Field(default=0.2, gt=0, lt=1)
    """The share of rows that score the model and do not train it."""
    cv_folds: Annotated[Count, Field(le=limits.MAX_FOLDS), AfterValidator(values.folds)] = 0
    """Folds for cross-validated scores of a model that you set yourself; 0 for none."""
    grid_points: Count = Field(default=20, ge=2, le=limits.MAX_GRID_POINTS)
    """Points in a numeric feature's grid."""
    grid_percentiles: Annotated[list[float | str], BeforeValidator(values.percentile_range)] = (
        Field(default=[5.0, 95.0])
    )
    """The grid's two ends, from 0 to 100. If both are at most 1, add percent signs."""
    grid_spacing: Annotated[Literal["quantile", "even"], Chosen] = "quantile"
    """Points at evenly spaced quantiles, or at evenly spaced values."""
    snap_grid: bool = True
    """For a model from a file that may take numbers as codes, move the grid's points to values
    that occur."""
    scale: Annotated[Literal["probability", "logit", "log"], Chosen] = "probability"
    """`probability` explains the prediction as it is, `logit` its log-odds and `log` its
    logarithm."""
    pair_batches: Annotated[int | Literal["per_pair"], BeforeValidator(values.batches)] = 2
    """How many jobs share a run's pairs; `per_pair` gives each pair a job and a file."""
    max_pair_features: Annotated[
        int | Literal["auto"] | None, BeforeValidator(values.pair_features)
    ] = "auto"
    """Pairs are among this many most interacting features; `null` is no limit. `auto` is 200 for
    tree models, 20 for others, and no limit under `classic`."""
    threeway_features: Count = Field(default=5, ge=0, le=limits.MAX_THREEWAY_FEATURES)
    """Triples are among this many most interacting features; 0 for none."""
    null_replicates: Replicates = 0
    """Refits on data without interactions, for [the refit test](evidence.md#the-refit-test). It
    takes 19 to reach 0.05."""
    bootstrap_replicates: Replicates = 0
    """Refits on resampled rows, for the stability of ranks."""


class ReportConfig(Section):
    """How the results are shown."""

    top_k_pairs: Count = Field(default=10, ge=1)
    """How many pairs the figures and the top sheet show."""
    language: Annotated[Literal["en", "zh"], Chosen] = "en"
    """The language of the figures, the report and the text for a paper."""
    sheet_names: Annotated[Literal["zh", "en"], Chosen] = "zh"
    """The language of the workbook's sheet names."""
    figure_formats: Annotated[
        list[Annotated[Literal["png", "pdf", "svg"], Chosen]],
        BeforeValidator(values.as_list),
        AfterValidator(values.distinct),
    ] = Field(default=["png"])
    """Formats to write. PNG is always among them, because the reports embed it."""
    figure_style: Annotated[Literal["screen", "paper"], Chosen] = "screen"
    """`paper` gives figures a journal's widths and panel letters, and moves their titles to the
    captions."""
    ice_rows: Count = Field(default=100, ge=1)
    """How many rows get an ICE curve."""
    max_sheet_cells: Count = Field(default=2_000_000, ge=1)
    """A larger data sheet is a labelled excerpt that names the full file."""


class DatasetConfig(Section):
    """A table and its target; see [tables.md](tables.md) for how it is read."""

    path: FilePath
    """The table: CSV, TSV or TXT (also gzipped), xlsx, xls, ods or parquet."""
    target_column: Name
    """The column that the model predicts."""
    feature_cols: Names | None = None
    """The features. By default all other columns, less row numbers, names, free text and dates."""
    exclude_cols: Names = Field(default=[])
    """Columns to leave out."""
    categorical_cols: Names = Field(default=[])
    """Numeric codes to treat as categories."""
    weight_column: Name | None = None
    """Case weights."""
    group_column: Name | None = None
    """Rows that share a value in this column are dependent, as those of a patient or a province
    are. It is a feature only if `feature_cols` lists it."""
    time_column: Name | None = None
    """Rows that are near in this column of dates or numbers are dependent. It is a feature only if
    `feature_cols` lists it."""
    dependence: Annotated[Literal["auto", "none"], BeforeValidator(values.none_as_word)] = "auto"
    """Where neither of those columns is set, `auto` looks for dependent rows and `none` takes the
    rows as independent."""
    feature_groups: Annotated[
        dict[Text, SomeNames], Mapping, AfterValidator(values.separate_groups)
    ] = Field(default={})
    """Features that count as one in every statistic, as in `{location: [lat, lon]}`."""
    date_parts: Annotated[dict[Text, DateParts], Mapping] = Field(default={})
    """Features to derive from a date: `{day: [year, month]}` adds `day_year` and `day_month`."""
    target_transform: Annotated[Literal["none", "log"], BeforeValidator(values.none_as_word)] = (
        "none"
    )
    """`log` analyses the natural logarithm of the target, which must be above zero."""
    labels: Annotated[dict[Text, Text], Mapping] = Field(default={})
    """Names to show in figures, pages and text, as in `{pm25: "PM₂.₅ (μg/m³)"}`. Result tables
    keep the columns' names."""
    level_order: Annotated[dict[Text, SomeNames], Mapping] = Field(default={})
    """The order of a category's levels, as in `{grade: [good, fair, poor]}`."""
    task: Annotated[Literal["auto", "regression", "classification"], Chosen] = "auto"
    """`auto` is classification for a text, boolean or two-valued target and regression for other
    numbers, but asks about whole numbers with 3 to 10 values."""
    positive_class: Name | None = None
    """Of two classes, the one whose probability is explained. By default the second in sorted
    order."""
    encode_categorical: bool = True
    """`false` keeps the numeric columns only."""
    missing: Annotated[Literal["auto", "keep", "drop", "classic"], Chosen] = "auto"
    """`keep` makes "missing" a value of the feature. `drop` drops incomplete rows. `auto` drops
    them if they are at most 5%, and otherwise keeps them. `classic` drops them, but stops if they
    are more than half; it replaces `auto` for a dataset that has a classic run."""
    missing_values: Names = Field(default=[])
    """Further markers of a missing value, such as -200."""
    sheet: Annotated[str | int, BeforeValidator(values.sheet)] | None = None
    """A workbook's sheet, by name or by position from 1."""
    encoding: Text | None = None
    """A text file's encoding, such as `gbk`. Detected by default."""
    separator: str | None = None
    """One character, `tab` or `whitespace`. Detected by default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Detected by default."""
    header_row: Annotated[Count, Field(ge=0)] | None = None
    """The header's row, from 1; 0 if there is none. Detected by default."""
    skip_rows: Annotated[list[Row], BeforeValidator(values.as_list)] = Field(default=[])
    """Rows to leave out, counted from 1 at the top of the file, as in Excel."""
    keep_rows: Annotated[list[Row] | Literal["all"], BeforeValidator(values.rows_or_all)] = Field(
        default=[]
    )
    """Rows that are data although they look like totals or means; `all` for every row."""
    column_names: Names | None = None
    """Names for a file without a header. With `header_row`, they replace that header."""
    models: Annotated[list[Text], BeforeValidator(values.as_list), Field(min_length=1)] | None = (
        None
    )
    """Names from `models`. All of them by default."""
    analysis: AnalysisConfig = AnalysisConfig()
    """Keys of `analysis` for this dataset."""


class ModelConfig(Section):
    """A model to fit or load. Further keys, `random_state` among them, go to the estimator and are
    checked against it. A list in any setting [sweeps](sweeps.md) it."""

    model_config = ConfigDict(extra="allow", protected_namespaces=())

    model_type: Annotated[Literal[MODEL_TYPES], Chosen] = "random_forest"  # type: ignore[valid-type]
    """`auto` [chooses](models.md) by cross-validation. `xgboost`, `lightgbm` and `catboost` need
    the extra of that name."""
    path: FilePath | None = None
    """For `file`: a model in XGBoost's, LightGBM's, skops' or joblib's format."""
    trust_pickle: bool = False
    """For `file`: allow a format that runs code when it is loaded, as joblib's does."""
    analysis: AnalysisConfig = AnalysisConfig()
    """Keys of `analysis` for this model, such as another recipe."""

    @model_validator(mode="after")
    def _file_keys_suit_the_type(self) -> Self:
        if self.model_type != "file" and self.model_fields_set & {"path", "trust_pickle"}:
            raise ValueError("`path` and `trust_pickle` belong to `model_type: file`")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """What the user set, other than the type and the analysis."""
        own = self.model_dump(include={"path", "trust_pickle"}, exclude_unset=True)
        extra = self.model_extra or {}
        return own | {key: values.estimator_value(value) for key, value in extra.items()}


class Config(Section):
    """The top level."""

    results_dir: Annotated[FilePath, AfterValidator(values.results_folder)] = "results"
    """Where everything is written."""
    datasets: dict[Text, DatasetConfig] = Field(min_length=1)
    """The datasets by name, or the path of a [table with one row each](sweeps.md)."""
    models: dict[Text, ModelConfig] = Field(
        default={"auto": ModelConfig(model_type="auto"), "forest": ModelConfig()}, min_length=1
    )
    """The models by name. Without this key, a dataset under `recipe: classic` gets one `forest`."""
    analysis: AnalysisConfig = AnalysisConfig()
    """What is computed."""
    report: ReportConfig = ReportConfig()
    """How the results are shown."""
