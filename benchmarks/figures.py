"""CPU time of the two figure stages, and how it grows with rows and features.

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

CASES = [(2_000, 10), (200_000, 10), (2_000, 30), (2_000, 100)]
REPORT = {"top_k_pairs": 10, "language": "en", "figure_formats": ["png"]}
OUTPUT = {"scale": "probability", "multiclass": "per_class", "positive_class": None}


def cpu_seconds(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    print("| Rows | Features | Main figures, s | Further figures, s each |\n|---|---|---|---|")
    for rows, features in CASES:
        X, y = make_friedman1(rows, features, noise=1, random_state=0)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        with tempfile.TemporaryDirectory() as folder:
            files = finished_run(Path(folder), frame, "y", model_type="hist_gradient_boosting")
            draw = partial(plots.run, files, 1, **REPORT)
            draw()  # as in a warm worker
            main_figures = cpu_seconds(draw)
            further = cpu_seconds(
                partial(figures.run, files, 1, **OUTPUT, **REPORT, ice_rows=100, random_state=0)
            )
            each = further / len(pd.read_parquet(files.more_figure_list))
        print(f"| {rows:,} | {features} | {main_figures:.2f} | {each:.2f} |", flush=True)


if __name__ == "__main__":
    main()
