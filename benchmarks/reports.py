"""CPU time and size of the workbook, the report without its pictures, and the summary.

python benchmarks/reports.py
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

from hstat.layout import ResultFiles
from hstat.stages import summary, summary_pages

TESTS = Path(__file__).parents[1] / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "reports")]
from reported import Reported, reported  # noqa: E402

TABLES = [(2_000, 10), (20_000, 20), (1_000_000, 10), (1_000, 200), (500, 2_000)]
SWEEPS = [(1, 500), (25, 20), (500, 1)]


def finished(folder: Path, rows: int, features: int) -> Reported:
    X, y = make_friedman1(rows, features, noise=1, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    return reported(folder, frame, model={"model_type": "lightgbm", "n_estimators": 10})


def cost(write: Callable[[], object], path: Path) -> str:
    start = time.process_time()
    write()
    return f"{time.process_time() - start:.2f} s, {path.stat().st_size / 1e6:.1f} MB"


def time_runs(folder: Path) -> None:
    warm = finished(folder / "warm", 100, 5)
    warm.workbook()
    warm.report()
    print("| Rows | Features | Workbook | Report |\n|---|---|---|---|")
    for rows, features in TABLES:
        run = finished(folder / f"{rows}x{features}", rows, features)
        workbook = cost(run.workbook, run.files.workbook)
        report = cost(run.report, run.files.report)
        print(f"| {rows:,} | {features:,} | {workbook} | {report} |", flush=True)


def time_sweeps(folder: Path) -> None:
    run = finished(folder / "one", *TABLES[0])
    status = {"status": "ok", "error": None, "settings": run.settings}
    print(
        "\n| Datasets | Models | summary.parquet | index.html and summary.xlsx |\n|---|---|---|---|"
    )
    for datasets, models in SWEEPS:
        results = folder / f"sweep-{datasets}"
        names = [
            (f"d{dataset}", f"m{model}") for dataset in range(datasets) for model in range(models)
        ]
        for dataset, model in names:
            (results / dataset / model).mkdir(parents=True)
            for path in (run.files.pairs, run.files.features, run.files.metrics, run.files.record):
                shutil.copy(path, results / dataset / model)
            for path in (run.files.dataset.record, run.files.dataset.preparation):
                shutil.copy(path, results / dataset)
        runs = [{"dataset": dataset, "model": model, **status} for dataset, model in names]
        files = ResultFiles(results)
        table = cost(partial(summary.run, files, 1, runs=runs), files.summary)
        pages = cost(partial(summary_pages.run, files, 1, runs=runs, language="en"), files.index)
        print(f"| {datasets} | {models} | {table} | {pages} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_runs(Path(scratch))
        time_sweeps(Path(scratch))
