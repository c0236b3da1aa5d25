"""How often the test of the data confirms a false pair and the true one, and how long it takes.

python benchmarks/evidence.py rates [--datasets 200] [--cores 2] [--worlds WORD ...]
python benchmarks/evidence.py times [--cores 2] [--shapes 500x8 20000x20 1000000x100]
"""

import argparse
import time
from zlib import crc32

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from hstat.statistics.evidence import pair_evidence
from hstat.statistics.verdicts import LEVEL
from worlds import WORLDS

TRUE_PAIR = ("a", "b")


def outcome(world: str, seed: int) -> tuple[bool, bool, bool]:
    """A false pair where none is real, one beside the true pair, and the true pair."""
    found = []
    for size in (0, 1):
        table = WORLDS[world](np.random.default_rng([crc32(world.encode()), seed, size]), size)
        pairs = pair_evidence(table.X, table.y, **table.options).table
        found.append(
            set(pairs[pairs["p_adjusted"] <= LEVEL].set_index(["feature_1", "feature_2"]).index)
        )
    return bool(found[0]), bool(found[1] - {TRUE_PAIR}), TRUE_PAIR in found[1]


def rates(worlds: list[str], datasets: int, cores: int) -> None:
    print("| World | A false pair, where none is real | Beside the true pair | The true pair |")
    print("|---|---|---|---|")
    rows = []
    for world in worlds:
        outcomes = Parallel(cores)(delayed(outcome)(world, seed) for seed in range(datasets))
        rows.append(np.mean(outcomes, axis=0))
        print("| {} | {:.1%} | {:.1%} | {:.1%} |".format(world, *rows[-1]), flush=True)
    print("| All | {:.1%} | {:.1%} | {:.1%} |".format(*np.mean(rows, axis=0)))


def times(shapes: list[str], cores: int) -> None:
    """With the search for dependence, on a table with four true pairs."""
    print("| Rows x features | Target | Seconds | Rows tested | Pairs in full | Confirmed |")
    print("|---|---|---|---|---|---|")
    for shape in shapes:
        rows, features = map(int, shape.split("x"))
        random = np.random.default_rng(0)
        X = pd.DataFrame(random.standard_normal((features, rows)).T, copy=False)
        y = sum(np.sin(X[s]) + X[s] * X[s + 1] / (1 + s / 4) for s in range(0, 8, 2))
        y += random.logistic(size=rows)
        for name, target, scale in (("Numbers", y, "response"), ("Two classes", y > 0, "logit")):
            seconds = []
            for _ in range(3 if rows < 10**5 else 1):
                start = time.perf_counter()
                test = pair_evidence(X, target, scale=scale, threads=cores).test
                seconds.append(time.perf_counter() - start)
            cells = f"{test.rows:,} | {test.pairs_in_full:,} | {test.confirmed}"
            print(f"| {rows:,} x {features} | {name} | {min(seconds):.2g} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["rates", "times"])
    parser.add_argument("--datasets", type=int, default=200)
    parser.add_argument("--worlds", nargs="+", default=[""], help="words in the worlds' names")
    parser.add_argument("--shapes", nargs="+", default=["500x8", "20000x20", "1000000x100"])
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    if options.what == "times":
        times(options.shapes, options.cores)
    else:
        worlds = [name for name in WORLDS if any(word in name for word in options.worlds)]
        rates(worlds, options.datasets, options.cores)


if __name__ == "__main__":
    main()
