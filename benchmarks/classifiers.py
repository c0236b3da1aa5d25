"""A boosted classifier's probability: the time that `hstat.pairwise` takes, and its error.

The errors are the largest among the ten strongest pairs, as a share of the strength: as
`strength_se` reports it, and as the strengths vary over seeds.
"""

import argparse
from functools import partial
from typing import Any

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier

import hstat
from cases import claims, friedman, gems, print_table, seconds

TABLES = [(gems, 20_000, 9), (claims, 20_000, 9), (friedman, 20_000, 9), (claims, 2_930, 80)]
MODELS = {
    "scikit-learn": lambda _: HistGradientBoostingClassifier(early_stopping=False, random_state=0),
    "LightGBM": lambda threads: LGBMClassifier(n_jobs=threads, verbose=-1),
}


def errors(model: Any, X: pd.DataFrame, seeds: int, **options: Any) -> list[str]:
    runs = pd.concat(hstat.pairwise(model, X, random_state=s, **options) for s in range(seeds))
    pairs = runs.groupby(["feature_1", "feature_2"])
    top = pairs["strength"].mean().nlargest(10)
    found = (pairs["strength_se"].mean(), pairs["strength"].std())
    return [f"{(error / top).max():.1%}" for error in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--model", choices=MODELS, default="scikit-learn")
    arguments = parser.parse_args()
    rows = [["Table", "Fit", "`pd_sample_size`", "`pairwise`", "In fits", "Reported", "Observed"]]
    for make, *shape in TABLES:
        X, score = make(*shape)
        model, y = MODELS[arguments.model](arguments.threads), score > score.quantile(0.7)
        fit = seconds(partial(model.fit, X, y), 3)
        for size in ("auto", 500):
            options = {"pd_sample_size": size, "threads": arguments.threads}
            ours = seconds(partial(hstat.pairwise, model, X, **options), 2)
            name = f"{make.__name__}, {shape[0]:,} x {shape[1]}"
            times = [f"{fit:.2f}", str(size), f"{ours:.2f}", f"{ours / fit:.1f}"]
            rows.append([name, *times, *errors(model, X, arguments.seeds, **options)])
    print_table(rows)


if __name__ == "__main__":
    main()
