"""Tables for readers. A page, a Word file and a workbook show the same text in each cell."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd

from hstat.presentation.leading import kind_word
from hstat.presentation.numbers import measured, number, p_value
from hstat.presentation.results import PAIR
from hstat.presentation.text import verdicts
from hstat.presentation.text.described_run import SCORED_PARTS, DescribedRun
from hstat.presentation.text.descriptive import MOST_DESCRIBED, descriptive_statistics
from hstat.presentation.text.methods import model_arguments

P_COLUMNS = ("p_value", "p_adjusted", "p_refit", "p_refit_adjusted")
MEASURED_COLUMNS = ("mean", "min", "median", "max")
_MOST_FEATURES = 200
_TEXT_CLASSES = {"verdict": "verdict", "pair": "text pair", "cautions": "text cautions"}
_COUNTS = ("rank", "n")
# A phone's screen goes without these.
_MINOR = (
    *("strength", "strength_se", "H", "kind", "p_refit_adjusted", "top_k_frequency"),
    *("cautions", "partner", "percent", "min", "max"),
)


@dataclass(frozen=True)
class PrintedColumn:
    name: str
    header: str
    values: list[Any]
    is_numeric: bool
    is_minor: bool = False

    @cached_property
    def texts(self) -> list[str]:
        return ["" if pd.isna(value) else self._text(value) for value in self.values]

    def _text(self, value: Any) -> str:
        if not self.is_numeric:
            return str(value)
        if self.name in _COUNTS:
            return f"{value:,.0f}"
        if self.name in MEASURED_COLUMNS:
            return measured(value)
        return p_value(value) if self.name in P_COLUMNS else number(value)

    @property
    def classes(self) -> str:
        """For a page's style sheet."""
        kind = "number" if self.is_numeric else _TEXT_CLASSES.get(self.name, "text")
        return f"{kind} minor" if self.is_minor else kind

    @property
    def first_order(self) -> str:
        """The order that puts the most telling rows first."""
        is_size = self.is_numeric and self.name not in ("rank", *P_COLUMNS)
        return "descending" if is_size else "ascending"


@dataclass(frozen=True)
class PrintedTable:
    name: str
    label: str
    caption: str
    columns: list[PrintedColumn]

    @property
    def length(self) -> int:
        return len(self.columns[0].values)


def paper_tables(run: DescribedRun) -> list[PrintedTable]:
    is_reordered = not run.top_pairs.index.equals(run.results.pairs.index[: run.top_k_pairs])
    contents = {
        "settings": (run.say("table.settings.caption"), _settings(run)),
        "pairs": (_pair_caption(run, is_reordered=is_reordered), _pairs(run, run.top_pairs, ())),
        "features": (_feature_caption(run), _features(run)),
        "scores": (run.say(f"table.scores.{run.record.scores_on}"), _scores(run)),
        "variables": (_variable_caption(run), descriptive_statistics(run)),
    }
    filled = [(name, caption, rows) for name, (caption, rows) in contents.items() if len(rows)]
    return [
        PrintedTable(name, run.say("paper.table", number=place), caption, _columns(run, rows))
        for place, (name, caption, rows) in enumerate(filled, start=1)
    ]


def printed_pairs(run: DescribedRun, pairs: pd.DataFrame) -> PrintedTable:
    """The report's table of pairs, which also says what kind each leading one is."""
    rows = _pairs(run, pairs, ("kind",))
    return PrintedTable("pairs", "", _pair_caption(run), _columns(run, rows))


def _columns(run: DescribedRun, rows: pd.DataFrame) -> list[PrintedColumn]:
    minor = {*_MINOR, *(["rank", "H2"] if "pair" in rows else [])}
    return [
        PrintedColumn(
            str(name),
            run.say(f"column.{name}"),
            values.tolist(),
            pd.api.types.is_numeric_dtype(values),
            name in minor - {run.statistic},
        )
        for name, values in rows.items()
    ]


def _settings(run: DescribedRun) -> pd.DataFrame:
    record, say, trained_here = run.record, run.say, run.is_trained_here
    averaged = record.exact_rows if record.estimator == "exact" else record.background_rows
    rows_key = "pd_rows"
    if record.estimator == "exact" and record.tile_seed is not None:
        rows_key, averaged = "tiled_rows", run.results.pairs["rows"].max()
    counts = {
        "cv_folds": record.cv_folds,
        "null_replicates": record.null_replicates,
        "bootstrap_replicates": record.bootstrap_replicates,
    }
    values = {
        "data": run.input_name,
        "target": run.target,
        "task": say(f"task.{record.task}"),
        "rows": f"{record.prepared_rows:,}",
        "features": f"{record.features:,}",
        "weights": run.results.dataset.weight,
        "model": record.model_class,
        "model_file": run.model_file_name,
        "arguments": trained_here and model_arguments(run),
        "split": trained_here and f"{record.train_rows:,} / {record.test_rows:,}",
        "output": run.output,
        "estimator": say(f"estimator.{record.estimator}", points=run.analysis["grid_points"]),
        rows_key: f"{averaged:,}",
        "pairs": f"{len(run.results.pairs):,}",
        "rank_by": _ranking(run),
        **{name: count and f"{count:,}" for name, count in counts.items()},
        "seed": str(run.analysis["random_state"]),
        "software": f"hstat {version('hstat')}",
    }
    rows = [(say(f"table.settings.{key}"), value) for key, value in values.items() if value]
    return pd.DataFrame(rows, columns=["setting", "value"])


def _ranking(run: DescribedRun) -> str:
    return run.say(f"statistic.{run.record.rank_by if run.is_tested else run.statistic}")


def _pair_caption(run: DescribedRun, *, is_reordered: bool = False) -> str:
    parts = [run.say("table.pairs.caption", ranking=_ranking(run), output=run.output)]
    if is_reordered:
        parts.append(run.say("table.pairs.confirmed_first"))
    parts.append(run.say("table.pairs.tested" if run.is_tested else "outcome.not_tested"))
    if run.record.null_replicates:
        parts.append(run.say("table.pairs.refit", count=run.record.null_replicates))
    return run.paragraph(parts)


def _pairs(run: DescribedRun, pairs: pd.DataFrame, further: tuple[str, ...]) -> pd.DataFrame:
    kinds = (run.confirmed if run.is_tested else run.leading)["kind"].dropna()
    rows = pairs.assign(
        pair=[run.named(*pair) for pair in pairs[PAIR].to_numpy()],
        verdict=[verdicts.verdict_word(run, pair) for pair in pairs.itertuples()],
        kind=kinds.map(lambda kind: kind_word(kind, run.language)),
        cautions=verdicts.cautions_by_pair(run, pairs),
    ).astype({"kind": object})
    wanted = ["rank", "pair", "verdict", "p_adjusted", "pure_strength", "strength"]
    wanted += ["strength_se"] * bool(rows["strength_se"].any())
    wanted += ["H2", "H", *further, "p_refit_adjusted", "top_k_frequency"]
    wanted += ["cautions"] * bool(rows["cautions"].any())
    return rows[[name for name in wanted if name in rows]]


def _feature_caption(run: DescribedRun) -> str:
    statistic = run.record.feature_statistic
    parts = [run.say(f"table.features.{statistic}", output=run.output)]
    parts.append(run.say("table.features.importance"))
    if len(run.confirmed):
        parts.append(run.say("table.features.partner"))
    if run.record.features > _MOST_FEATURES:
        parts.append(run.say("table.features.cut", count=_MOST_FEATURES))
    return run.paragraph(parts)


def _features(run: DescribedRun) -> pd.DataFrame:
    """The last row is the whole model's total H."""
    features, metrics = run.results.features.head(_MOST_FEATURES), run.results.metrics
    partners: dict[str, str] = {}
    for one, other in run.confirmed[PAIR].to_numpy()[::-1]:
        partners |= {one: run.named(other), other: run.named(one)}
    rows = features.assign(
        feature=features["feature"].map(run.labels),
        partner=features["feature"].map(partners),
    ).rename(columns={"p_value": "p_refit"})
    # The refit test is of overall H, so beside the other statistic it would mislead.
    if run.record.feature_statistic != "overall":
        rows["p_refit"] = float("nan")
    total = {"feature": run.say("table.features.total"), "H2": metrics["H2_total"]}
    total |= {"H": metrics["H2_total"] ** 0.5, "p_refit": metrics.get("p_total")}
    tested = ["p_refit"] * bool(run.record.null_replicates)
    wanted = ["feature", "H2", "H", *tested, "pd_importance", *["partner"] * bool(partners)]
    return pd.DataFrame([*rows[wanted].to_dict("records"), total], columns=wanted)


def _scores(run: DescribedRun) -> pd.DataFrame:
    by_part = {part: scores for part in SCORED_PARTS if (scores := run.scores(part))}
    table = pd.DataFrame(by_part).rename(index=lambda name: run.say(f"score.{name}"))
    return table.rename_axis("score").reset_index()


def _variable_caption(run: DescribedRun) -> str:
    parts = [run.say("table.variables.caption", rows=run.record.prepared_rows)]
    if len(run.results.dataset.features) > MOST_DESCRIBED:
        parts.append(run.say("table.variables.cut", count=MOST_DESCRIBED))
    return run.paragraph(parts)
