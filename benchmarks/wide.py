"""Every feature, on shapes of table that the engine was not tuned to.

python benchmarks/wide.py [python] [with_target] [pipeline]
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.datasets import load_breast_cancer, load_digits, make_friedman1
from sklearn.ensemble import RandomForestRegressor

import hstat
from cases import print_table, seconds
from hstat.pipeline.compiling import warm_up
from pipeline import run


def friedman(rows: int, features: int) -> pd.DataFrame:
    X, y = make_friedman1(rows, features, noise=1.0, random_state=1)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def with_levels(rows: int, levels: int) -> pd.DataFrame:
    table, random = friedman(rows, 10), np.random.default_rng(0)
    site = random.integers(levels, size=rows)
    y = table["y"] + 5 * random.normal(size=levels)[site] * table["x3"]
    return table.assign(x0=pd.Categorical([f"site {number}" for number in site]), y=y)


def two_classes(rows: int, features: int) -> pd.DataFrame:
    table = friedman(rows, features)
    return table.assign(y=table["y"] > table["y"].quantile(0.7))


def shipped(load: Any) -> pd.DataFrame:
    return load(as_frame=True).frame.rename(columns={"target": "y"})


def python() -> Iterator[list[str]]:
    functions = ["pairwise", "overall", "threeway", "partial_dependence", "ice", "ale"]
    yield ["Model and table", "Fit", *(f"`{name}`" for name in functions)]
    boosting, classifier = LGBMRegressor(verbose=-1), LGBMClassifier(verbose=-1)
    for name, table, model in [
        ("LightGBM, 500,000 x 30", friedman(500_000, 30), boosting),
        ("LightGBM, 5,000 x 500", friedman(5000, 500), boosting),
        ("LightGBM, 50,000 x 10, 1,000 levels", with_levels(50_000, 1000), boosting),
        ("LightGBM, breast cancer, 569 x 30", shipped(load_breast_cancer), classifier),
        ("LightGBM, digits, 10 classes, 1,797 x 64", shipped(load_digits), classifier),
        ("Deep forest, 5,000 x 50", friedman(5000, 50), RandomForestRegressor(n_jobs=2)),
    ]:
        yield [name, *(f"{taken:.2g}" for taken in time_functions(model, table, functions))]


def with_target() -> Iterator[list[str]]:
    yield ["LightGBM on", "Fit", "`pairwise`", "With `y`", "`report`"]
    for name, table, model in [
        ("500 x 10", friedman(500, 10), LGBMRegressor),
        ("200,000 x 30", friedman(200_000, 30), LGBMRegressor),
        ("50,000 x 10, 1,000 levels", with_levels(50_000, 1000), LGBMRegressor),
        ("Breast cancer, 569 x 30", shipped(load_breast_cancer), LGBMClassifier),
        ("Two classes, 50,000 x 20", two_classes(50_000, 20), LGBMClassifier),
    ]:
        yield [name, *(f"{taken:.2g}" for taken in time_with_target(model(verbose=-1), table))]


def time_with_target(model: Any, table: pd.DataFrame) -> Iterator[float]:
    X, y = table.drop(columns="y"), table["y"]
    yield seconds(lambda: model.fit(X, y))
    yield seconds(lambda: hstat.pairwise(model, X))
    yield seconds(lambda: hstat.pairwise(model, X, y=y))
    with tempfile.TemporaryDirectory() as folder:
        yield seconds(lambda: hstat.report(model, X, y=y, path=Path(folder, "report.html")))


def time_functions(model: Any, table: pd.DataFrame, functions: list[str]) -> Iterator[float]:
    X = table.drop(columns="y")
    yield seconds(lambda: model.fit(X, table["y"]))
    further = {"partial_dependence": [[2, 0]], "ice": [2], "ale": [[2, 0]]}
    for name in functions:
        options = {"max_pair_features": None} if name == "pairwise" else {}
        function = getattr(hstat, name)
        yield seconds(lambda: function(model, X, *further.get(name, ()), **options))  # noqa: B023


def pipeline() -> Iterator[list[str]]:
    yield ["`hstat run`, start-up included", "Seconds", "Slowest stages"]
    lightgbm, auto = {"model_type": "lightgbm"}, {"model_type": "auto"}
    replicates = {"analysis": {"null_replicates": 99, "bootstrap_replicates": 50}}
    per_pair = {"analysis": {"pair_batches": "per_pair"}}
    for name, table, suffix, model, target in [
        ("Forest, 500 x 10", friedman(500, 10), "csv", {}, "all"),
        ("The same, `export`", friedman(500, 10), "csv", {}, "export"),
        ("The same, 149 replicates", friedman(500, 10), "csv", replicates, "all"),
        ("The same, one job a pair", friedman(500, 10), "csv", per_pair, "tables"),
        ("LightGBM, xlsx, 50,000 x 20", friedman(50_000, 20), "xlsx", lightgbm, "all"),
        ("LightGBM, 5,000 x 500", friedman(5000, 500), "csv", lightgbm, "all"),
        ("Forest, 20,000 x 10, 500 levels", with_levels(20_000, 500), "csv", {}, "all"),
        ("LightGBM, digits, 10 classes", shipped(load_digits), "csv", lightgbm, "all"),
        ("`auto`, 40 x 5", friedman(40, 5), "csv", auto, "all"),
        ("`auto`, breast cancer, `export`", shipped(load_breast_cancer), "csv", auto, "export"),
        ("`auto`, two classes, 20,000 x 20", two_classes(20_000, 20), "csv", auto, "all"),
        ("`auto`, 1,000,000 x 20, `tables`", friedman(1_000_000, 20), "csv", auto, "tables"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            yield [name, *time_run(Path(folder), table, suffix, model, target)]


def time_run(
    folder: Path, table: pd.DataFrame, suffix: str, model: dict[str, Any], target: str
) -> tuple[str, str]:
    (table.to_csv if suffix == "csv" else table.to_excel)(folder / f"table.{suffix}", index=False)
    task = "regression" if table["y"].dtype.kind == "f" else "classification"
    dataset = {"path": f"table.{suffix}", "target_column": "y", "task": task}
    config = {"datasets": {"table": dataset}, "models": {"model": model}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    taken = run(folder, target)[0]
    stages = json.loads((folder / "results/table/model/manifest.json").read_bytes())["stages"]
    times = pd.Series({name: stage["seconds"] for name, stage in stages.items()})
    slowest = times.groupby(lambda name: name.partition("-")[0]).sum().nlargest(3)
    return f"{taken:.1f}", ", ".join(f"{name} {time:.1f}" for name, time in slowest.items())


def main() -> None:
    tables = {"python": python, "with_target": with_target, "pipeline": pipeline}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(tables), help="all by default")
    warm_up()
    for name in parser.parse_args().names or tables:
        print_table(tables[name]())


if __name__ == "__main__":
    main()
