"""Seconds of the two figure stages on one core and on two, as in a warm worker.

python benchmarks/figures.py
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

from hstat.stages import figures, plots

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from runs import finished_run

CASES = [(2_000, 10), (200_000, 10), (20_000, 20), (2_000, 60)]
REPORT = {"top_k_pairs": 10, "language": "en", "figure_formats": ["png"]}
OUTPUT = {"scale": "probability", "multiclass": "per_class", "positive_class": None}


def seconds(stage: Callable[[int], None], threads: int) -> float:
    start = time.perf_counter()
    stage(threads)
    return time.perf_counter() - start


def main() -> None:
    print(
        "| Rows | Features | Main figures | On 1 core, s | On 2, s "
        "| Further figures | On 1 core, s each | On 2, s each |\n" + "|---" * 8 + "|"
    )
    for rows, features in CASES:
        X, y = make_friedman1(rows, features, noise=1, random_state=0)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        with tempfile.TemporaryDirectory() as folder:
            files = finished_run(Path(folder), frame, "y", model_type="hist_gradient_boosting")
            main_figures = partial(plots.run, files, **REPORT)
            further = partial(figures.run, files, **OUTPUT, **REPORT, ice_rows=100, random_state=0)
            main_figures(1)
            whole = [seconds(main_figures, threads) for threads in (1, 2)]
            each = [seconds(further, threads) for threads in (1, 2)]
            listed = len(pd.read_parquet(files.figure_list).query("not skipped"))
            more = len(pd.read_parquet(files.more_figure_list))
        print(
            f"| {rows:,} | {features} | {listed} | {whole[0]:.2f} | {whole[1]:.2f} "
            f"| {more} | {each[0] / more:.2f} | {each[1] / more:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
