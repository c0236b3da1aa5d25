"""The stages: what each is given, what it waits for, and what it writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hstat.layout import DatasetFiles, ResultFiles, RunFiles


@dataclass(frozen=True)
class Stage:
    settings: tuple[str, ...]  # the keywords of `hstat.stages.NAME.run`
    after: tuple[str, ...]
    writes: tuple[str, ...]  # names in `hstat.layout`


def _stage(settings: str, after: str = "", writes: str = "") -> Stage:
    return Stage(tuple(settings.split()), tuple(after.split()), tuple(writes.split()))


_OUTPUT = "scale multiclass positive_class"

STAGES = {
    "preprocess": _stage(
        "path target_column feature_cols exclude_cols categorical_cols weight_column task "
        "encode_categorical missing missing_values sheet encoding separator decimal header_row "
        "column_names",
        writes="raw processed preparation facts",
    ),
    "train": _stage(
        "model_type model_settings random_state test_size stratify group_dummies",
        after="preprocess",
        writes="model encoding split scores permutation training",
    ),
    "grid": _stage(
        "grid_points grid_percentiles grid_spacing pd_sample_size random_state group_dummies",
        after="preprocess",
        writes="grid background",
    ),
    "pd1d": _stage(_OUTPUT, after="train grid", writes="pd1d grid_variances"),
    "overall": _stage(
        f"{_OUTPUT} pd_sample_size random_state max_pair_features threeway_features",
        after="train",
        writes="feature_variances triple_variances pair_list output",
    ),
    "pd2d": _stage(f"{_OUTPUT} batch batches estimator", after="pd1d overall"),
    "null_model": _stage("random_state", after="train", writes="null_model"),
    # A null replicate also waits for the null model, and one by the grid estimator for the grid.
    "replicate": _stage(
        f"{_OUTPUT} kind number model_type model_settings random_state pd_sample_size "
        "max_pair_features estimator",
        after="train",
    ),
    "aggregate": _stage(
        "batches estimator rank_by feature_statistic null_replicates bootstrap_replicates "
        "top_k_pairs",
        after="pd1d overall pd2d replicate",
        writes="pairs features triples metrics pairs_by_class features_by_class facts",
    ),
    "plots": _stage("top_k_pairs language figure_formats", after="aggregate", writes="figure_list"),
    "figures": _stage(
        f"{_OUTPUT} top_k_pairs language figure_formats ice_rows random_state",
        after="aggregate",
        writes="more_figure_list",
    ),
    "workbook": _stage(
        "settings top_k_pairs language sheet_names max_sheet_cells",
        after="aggregate plots",
        writes="workbook",
    ),
    "report": _stage("settings top_k_pairs language", after="aggregate plots", writes="report"),
    "export": _stage("settings", after="workbook report figures"),
    "summary": _stage("runs language pages", writes="summary runs"),
}

# The last stages of each run, for each target.
TARGETS = {
    "tables": ("aggregate",),
    "all": ("workbook", "report"),
    "figures": ("workbook", "report", "figures"),
    "export": ("export",),
}
PRESENTATION = ("plots", "figures", "workbook", "report")


def layout_of(stage: str, folder: Path) -> Any:
    return {"preprocess": DatasetFiles, "summary": ResultFiles}.get(stage, RunFiles)(folder)


def written_by(stage: str, folder: Path, settings: dict[str, Any]) -> list[Path]:
    """A job's files, other than the pictures, which its list of figures names."""
    files = layout_of(stage, folder)
    written = [getattr(files, name) for name in STAGES[stage].writes]
    if stage == "pd2d":
        batch = settings["batch"], settings["batches"]
        written += [files.surfaces(*batch), files.variances(*batch)]
    if stage == "replicate":
        written.append(getattr(files, f"{settings['kind']}_replicate")(settings["number"]))
    if stage == "summary" and settings["pages"]:
        written += [files.workbook, files.index]
    return written
