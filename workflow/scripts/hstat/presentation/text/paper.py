"""The text and the four tables for a paper."""

from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd

from hstat.presentation.text import statements
from hstat.presentation.text.account import Account
from hstat.presentation.text.columns import ColumnFormat, column_format
from hstat.presentation.text.methods import methods_paragraph, model_arguments

_MOST_FEATURES = 200


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    caption: str
    file: str


@dataclass(frozen=True)
class Table:
    name: str
    label: str
    caption: str
    rows: pd.DataFrame
    # By header, for the columns of fractional numbers.
    formats: dict[str, ColumnFormat]


@dataclass(frozen=True)
class Paper:
    methods: str
    results: str
    figures: list[Figure]
    tables: list[Table]


def paper(run: Account) -> Paper:
    figures = _figures(run)
    return Paper(methods_paragraph(run), _results_paragraph(run, figures), figures, _tables(run))


def _figures(run: Account) -> list[Figure]:
    """A skipped figure has no file, and so no number."""
    listed = run.results.figures
    drawn = listed[listed["file"].str.endswith(".png")]
    return [
        Figure(row.name, run.say("paper.figure", number=number), row.caption, row.file)
        for number, row in enumerate(drawn.itertuples(), start=1)
    ]


def _results_paragraph(run: Account, figures: list[Figure]) -> str:
    parts = (
        statements.accuracy,
        statements.total,
        statements.top_pairs,
        statements.noise,
        statements.stability,
        statements.cautions,
        statements.top_features,
        statements.top_triple,
    )
    sentences = [sentence for part in parts for sentence in part(run)]
    sentences.append(run.say("paper.see_tables"))
    if figures:
        sentences.append(run.say("paper.see_figures", last=len(figures)))
    return run.paragraph([*sentences, run.say("paper.no_causes")])


def _tables(run: Account) -> list[Table]:
    facts = run.facts
    pair_caption = run.say(
        "table.pairs.caption",
        statistic=run.say(f"statistic.{facts['rank_by']}"),
        output=run.output,
    )
    testing = run.say("table.pairs.tested" if run.is_tested else "methods.null.none")
    feature_caption = [run.say(f"table.features.{facts['feature_statistic']}", output=run.output)]
    feature_caption.append(run.say("table.features.columns"))
    if facts["features"] > _MOST_FEATURES:
        feature_caption.append(run.say("table.features.cut", count=_MOST_FEATURES))
    contents = {
        "settings": (run.say("table.settings.caption"), _settings(run)),
        "pairs": (run.paragraph([pair_caption, testing]), pair_table(run, run.top_k_pairs)),
        "features": (run.paragraph(feature_caption), _features(run)),
        "scores": (run.say(f"table.scores.{facts['scores_on']}"), _scores(run)),
    }
    return [
        Table(
            name,
            run.say("paper.table", number=number),
            _caption(run, caption, rows),
            *headed(run, rows),
        )
        for number, (name, (caption, rows)) in enumerate(contents.items(), start=1)
    ]


def _caption(run: Account, caption: str, rows: pd.DataFrame) -> str:
    return run.paragraph([caption, *statements.smallest_p(run, rows.get("p_value", ()))])


def headed(run: Account, rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, ColumnFormat]]:
    """The rows under headers for readers, and their columns' formats."""
    headers = {name: run.say(f"column.{name}") for name in rows}
    formats = {
        headers[name]: column_format(name, rows[name]) for name in rows.select_dtypes("floating")
    }
    return rows.rename(columns=headers), formats


def _settings(run: Account) -> pd.DataFrame:
    facts, say = run.facts, run.say
    trained_here = facts["model_type"] != "file"
    averaged = facts["exact_rows" if facts["estimator"] == "exact" else "background_rows"]
    values = {
        "data": run.input_name,
        "target": facts["target"],
        "task": say(f"task.{facts['task']}"),
        "rows": f"{facts['prepared_rows']:,}",
        "features": f"{facts['features']:,}",
        "weights": run.results.dataset_facts["weight"],
        "model": facts["model_class"],
        "model_file": not trained_here and run.model_file_name,
        "arguments": trained_here and model_arguments(run),
        "split": trained_here and f"{facts['train_rows']:,} / {facts['test_rows']:,}",
        "output": run.output,
        "estimator": say(f"estimator.{facts['estimator']}", points=run.analysis["grid_points"]),
        "pd_rows": f"{averaged:,}",
        "pairs": f"{len(run.results.pairs):,}",
        "rank_by": say(f"statistic.{facts['rank_by']}"),
        "null_replicates": f"{facts['null_replicates']:,}",
        "bootstrap_replicates": f"{facts['bootstrap_replicates']:,}",
        "seed": str(run.analysis["random_state"]),
        "software": f"hstat {version('hstat')}",
    }
    rows = [(say(f"table.settings.{key}"), value) for key, value in values.items() if value]
    return pd.DataFrame(rows, columns=["setting", "value"])


def pair_table(run: Account, count: int, further: tuple[str, ...] = ()) -> pd.DataFrame:
    top = run.results.pairs.head(count)
    wanted = ["rank", "feature_1", "feature_2", "strength", "H2", "H", *further]
    wanted += ["p_value", "p_adjusted", "top_k_frequency"]
    table = top[[name for name in wanted if name in top]]
    cautions = statements.cautions_by_pair(run, top)
    return table.assign(cautions=cautions) if any(cautions) else table


def _features(run: Account) -> pd.DataFrame:
    features = run.results.features.head(_MOST_FEATURES)
    wanted = ["feature", "H2", "H", "partner", "pd_importance"]
    # The test is of overall H, so beside the other statistic it would mislead.
    if run.is_tested and run.facts["feature_statistic"] == "overall":
        wanted.insert(3, "p_value")
    return features[wanted]


def _scores(run: Account) -> pd.DataFrame:
    rows = [(run.say(f"score.{name}"), value) for name, value in run.scores.items()]
    return pd.DataFrame(rows, columns=["score", "value"])
