"""Read a table and prepare the rows and features that are analysed."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hstat import storage
from hstat.layout import DatasetFiles
from hstat.preparing.choices import PreparingChoices
from hstat.preparing.dataset import Prepared, prepare
from hstat.reading import Table, read_table
from hstat.reading.options import Name


def run(
    files: DatasetFiles,
    threads: int,
    *,
    path: str,
    target_column: Name,
    feature_cols: Sequence[Name] | None = None,
    exclude_cols: Sequence[Name] = (),
    categorical_cols: Sequence[Name] = (),
    weight_column: Name | None = None,
    group_column: Name | None = None,
    time_column: Name | None = None,
    feature_groups: Mapping[str, Sequence[Name]] | None = None,
    date_parts: Mapping[str, Sequence[str]] | None = None,
    level_order: Mapping[str, Sequence[Name]] | None = None,
    task: str = "auto",
    target_transform: str = "none",
    encode_categorical: bool = True,
    missing: str = "auto",
    missing_values: Sequence[Name] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    skip_rows: Sequence[int] = (),
    keep_rows: Sequence[int] | str = (),
    column_names: Sequence[Name] | None = None,
) -> None:
    choices = PreparingChoices(
        target_column=target_column,
        feature_cols=feature_cols,
        exclude_cols=exclude_cols,
        categorical_cols=categorical_cols,
        weight_column=weight_column,
        group_column=group_column,
        time_column=time_column,
        feature_groups=feature_groups or {},
        date_parts=date_parts or {},
        level_order=level_order or {},
        task=task,
        target_transform=target_transform,
        encode_categorical=encode_categorical,
        missing=missing,
    )
    with _arrow_threads(threads):
        table = read_table(
            Path(path),
            sheet=sheet,
            encoding=encoding,
            separator=separator,
            decimal=decimal,
            header_row=header_row,
            skip_rows=skip_rows,
            keep_rows=keep_rows,
            column_names=column_names,
            missing_values=missing_values,
            target=target_column,
        )
        _write(files, threads, str(path), table, prepare(table, choices))


@contextmanager
def _arrow_threads(threads: int) -> Iterator[None]:
    before = pa.cpu_count()
    pa.set_cpu_count(threads)
    try:
        yield
    finally:
        pa.set_cpu_count(before)
        # The worker lives on, and would keep the table's memory from the next stage.
        pa.default_memory_pool().release_unused()


def _write(files: DatasetFiles, threads: int, path: str, table: Table, prepared: Prepared) -> None:
    frames = {
        files.processed: prepared.frame,
        files.left_out: prepared.left_out,
        files.rows: prepared.rows,
    }
    tables = {files.raw: table.raw} | {
        file: pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        for file, frame in frames.items()
    }
    with ThreadPoolExecutor(threads) as pool:
        sha256 = pool.submit(storage.sha256_of, table.path)
        list(pool.map(_write_long_table, tables.values(), tables))
    storage.write_table(prepared.preparation, files.preparation)
    replace(prepared.record, path=path, sha256=sha256.result()).write(files.record)


def _write_long_table(table: pa.Table, path: Path) -> None:
    """Compress only the columns that repeat values: on others it takes long and gains little."""
    start = table.slice(0, 1000)
    repetitive = [
        name
        for name, column in zip(start.column_names, start.columns, strict=True)
        if not pa.types.is_floating(column.type) or 2 * len(column.unique()) < len(column)
    ]
    with storage.atomic(path) as partial:
        pq.write_table(
            table,
            partial,
            use_dictionary=repetitive,
            compression=dict.fromkeys(repetitive, "snappy"),
            write_statistics=False,
        )
