"""Time reading and preparing a table against pandas reading it alone.

    python benchmarks/reading.py [--rows N] [--columns N] [--form FORM] [--threads N]

The whole stage also hashes the input and writes the table twice. Each figure is the median of three
fresh processes.
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from hstat.layout import DatasetFiles
from hstat.preparing.choices import PreparingChoices
from hstat.preparing.dataset import prepare
from hstat.reading import read_table
from hstat.stages import preprocess

FORMS = {
    "csv": "full-precision floats, whole numbers, a category and some gaps",
    "short": "the same with three decimals, which pandas reads fastest",
    "irregular": "the first form with a note between the rows",
    "parquet": "the first form as parquet, against pandas.read_parquet",
}


def write_input(path: Path, rows: int, columns: int, form: str) -> None:
    random = np.random.default_rng(0)
    table = {"group": pa.array(random.choice(["north", "south", "east", "west"], rows))}
    table["gappy"] = pa.array(random.normal(size=rows), mask=random.random(rows) < 0.01)
    for index in range(columns - 3):
        values = random.normal(size=rows) if index % 10 else random.integers(0, 100, rows)
        table[f"x{index}"] = values.round(3) if form == "short" else values
    table["y"] = random.normal(size=rows)
    write = pyarrow.parquet.write_table if form == "parquet" else pyarrow.csv.write_csv
    write(pa.table(table), path)
    if form == "irregular":
        with path.open("a") as file:
            file.write("second batch\n" + ",".join(["north", *"1" * (columns - 1)]) + "\n")


def read_with_pandas(path: Path, threads: int) -> None:
    (pd.read_parquet if path.suffix == ".parquet" else pd.read_csv)(path)


def read_and_prepare(path: Path, threads: int) -> None:
    pyarrow.set_cpu_count(threads)
    prepare(read_table(path, target="y"), PreparingChoices(target_column="y"))


def whole_stage(path: Path, threads: int) -> None:
    preprocess.run(DatasetFiles(path.parent / "out"), threads, path=str(path), target_column="y")


def measure(work: Callable[[Path, int], None], path: Path, threads: int) -> tuple[float, ...]:
    """Seconds, CPU seconds and peak gigabytes."""
    process, done, sizes = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start, cpu_start = time.perf_counter(), time.process_time()
    work(path, threads)
    done.set()
    return time.perf_counter() - start, time.process_time() - cpu_start, max(sizes) / 1e9


def in_fresh_process(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50)
    parser.add_argument("--form", choices=FORMS, default="csv")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print(f"{options.rows:,} rows x {options.columns:,} columns: {FORMS[options.form]}")
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet" if options.form == "parquet" else "table.csv")
        in_fresh_process(write_input, path, options.rows, options.columns, options.form)
        for work in (read_with_pandas, read_and_prepare, whole_stage):
            runs = [in_fresh_process(measure, work, path, options.threads) for _ in range(3)]
            wall, cpu, memory = np.median(runs, axis=0)
            print(f"{work.__name__:17}{wall:7.2f} s{cpu:7.2f} s of CPU{memory:6.2f} GB")
            seconds.append(wall)
    print(f"ratio   {seconds[1] / seconds[0]:7.2f}")


if __name__ == "__main__":
    main()
