"""Fail unless two results folders hold the same statistics, for the given number of runs."""

import sys
from pathlib import Path

import pandas as pd

first, second, runs = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
found = sorted(path.parent.relative_to(first) for path in first.glob("*/*/pairs.parquet"))
assert len(found) == runs, f"{first} holds {len(found)} runs, not {runs}"
for run in found:
    for name in ("pairs", "features", "triples", "metrics"):
        tables = [pd.read_parquet(folder / run / f"{name}.parquet") for folder in (first, second)]
        pd.testing.assert_frame_equal(*tables, rtol=1e-9, atol=1e-12, obj=f"{run}/{name}")
print(f"{runs} runs have the same numbers in {first} and {second}.")
