"""The pipeline's speed, start-up included.

python benchmarks/pipeline.py [sweep] [rerun] [overhead] [large]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import yaml
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

from cases import CASES, Case, classic_recipe, print_table, seconds
from hstat.pipeline.compiling import warm_up

CORES = "2"
Row = list[str]  # what was measured, and the result


def sweep(folder: Path) -> Iterator[Row]:
    """Runs of case S, against a loop that fits each model and runs the batched classic recipe."""
    case, runs, timed = CASES["S"], 24, 2
    write_config(folder, case, {"random_state": list(range(runs))})
    X, y = case.data()
    X_train, _, y_train, _ = train_test_split(X, y, test_size=0.2, random_state=42)
    classic = runs * seconds(
        lambda: classic_recipe(case.estimator().fit(X_train, y_train), X), timed
    )
    for target in ("tables", "all"):
        ours, _ = run(folder, target, "--config", f"results_dir={target}_results")
        yield [
            f"{runs} runs of case S, `{target}`",
            f"{ours:.1f} s; {classic / ours:.1f} times faster than the classic loop "
            f"({classic:.0f} s, scaled up from {timed} runs)",
        ]


def rerun(folder: Path) -> Iterator[Row]:
    """The models are small, since their size plays no part once they are done."""
    case = Case("", 100, 5, CASES["S"].estimator)
    write_config(folder, case, {"n_estimators": 3, "random_state": list(range(200))})
    run(folder, "all")
    (folder / "Snakefile").write_text("rule all:\n    input: 'config.yaml'\n")
    command = [sys.executable, "-m", "snakemake", "--cores", CORES]
    bare = seconds(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True), 5)
    ours = seconds(lambda: run(folder, "all"), 5)
    result = f"{ours:.2f} s; {ours / bare:.1f} times Snakemake's start-up ({bare:.2f} s)"
    yield ["200 finished runs, again", result]


def overhead(folder: Path) -> Iterator[Row]:
    model = {"model_type": "gradient_boosting", "n_estimators": 200, "max_depth": 4}
    write_config(folder, CASES["M"], model)
    fit = fit_seconds(CASES["M"], CASES["M"].estimator().set_params(subsample=1.0))
    whole = run(folder, "all")[0]
    stages = stage_seconds(folder)
    test = stages["dependence"] + stages["pair_test-plain"]
    rest = whole - fit
    result = f"{rest:.1f} s; {rest / fit:.2f} times the fit ({fit:.1f} s)"
    yield [
        "Case M, `all`, other than the fit",
        f"{result}. The test's two stages take {test:.1f} s",
    ]


def large(folder: Path) -> Iterator[Row]:
    case = Case(
        "", 1_000_000, 100, lambda: HistGradientBoostingRegressor(max_iter=120, max_depth=5)
    )
    write_config(folder, case, {"model_type": "hist_gradient_boosting"}, "table.parquet")
    fit = fit_seconds(case, case.estimator())
    ours, peak = run(folder, "tables", watch_memory=True)
    test = sum(stage_seconds(folder)[name] for name in ("dependence", "pair_test-plain"))
    what = "1,000,000 x 100, `tables`"
    result = f"{ours:.0f} s; {ours / fit:.1f} times the fit ({fit:.0f} s)"
    yield [what, f"{result}. The test's two stages take {test:.0f} s"]
    yield [f"{what}, largest job", f"{peak / 1e9:.1f} GB"]


def stage_seconds(folder: Path) -> dict[str, float]:
    manifest = json.loads((folder / "results/table/model/manifest.json").read_bytes())
    stages = {name: stage["seconds"] for name, stage in manifest["stages"].items()}
    print(stages, file=sys.stderr)
    return stages


def fit_seconds(case: Case, estimator: Any) -> float:
    """The fit alone, on the rows that the pipeline trains on."""
    X, _, y, _ = train_test_split(*case.data(), test_size=0.2, random_state=42)
    return seconds(lambda: estimator.fit(X, y))


def write_config(folder: Path, case: Case, model: dict[str, Any], name: str = "table.csv") -> None:
    X, y = case.data()
    table = X.assign(y=y)
    (table.to_csv if name.endswith("csv") else table.to_parquet)(folder / name, index=False)
    config = {
        "datasets": {"table": {"path": name, "target_column": "y"}},
        "models": {"model": model},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def run(folder: Path, *arguments: str, watch_memory: bool = False) -> tuple[float, int]:
    """The seconds that `hstat run` takes, and the most bytes that a worker holds."""
    command = [sys.executable, "-m", "hstat", "run", "config.yaml", "--cores", CORES, *arguments]
    start, peak = time.perf_counter(), 0
    with (folder / "printed.txt").open("wb") as printed:
        process = subprocess.Popen(command, cwd=folder, stdout=printed, stderr=printed)
        while watch_memory and process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                workers = psutil.Process(process.pid).children()
                peak = max([peak, *(worker.memory_info().rss for worker in workers)])
            time.sleep(0.05)
        if process.wait():
            sys.exit((folder / "printed.txt").read_text(encoding="utf-8"))
    return time.perf_counter() - start, peak


def main(description: str, *chosen_from: Callable[[Path], Iterator[Row]]) -> None:
    benchmarks = {one.__name__: one for one in chosen_from}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="|".join(benchmarks), help="all by default")
    names = parser.parse_args().names or benchmarks
    warm_up()  # compiling happens once on a machine, and is measured elsewhere

    def rows() -> Iterator[Row]:
        yield ["What", "Measured"]
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                yield from benchmarks[name](Path(folder))

    print_table(rows())


if __name__ == "__main__":
    main(__doc__, sweep, rerun, overhead, large)
