"""Sheets from parquet files that may be too large for a workbook. Only what fits is read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hstat.presentation.language import Messages
from hstat.presentation.xlsx import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Sheet

_READ_BUFFER = 1 << 16


@dataclass(frozen=True)
class Excerpts:
    results_dir: Path
    language: str
    most_cells: int

    def sheet(
        self,
        name: str,
        path: Path,
        *,
        is_data: bool = False,
        convert: Callable[[pa.Table], pd.DataFrame] = pa.Table.to_pandas,
    ) -> Sheet:
        """The whole table if it fits, and otherwise its first rows under a label."""
        say = Messages("workbook", self.language)
        source = path.relative_to(self.results_dir).as_posix()
        cut_mark = say("excerpt.cut", file=source)
        with pq.ParquetFile(path, buffer_size=_READ_BUFFER, pre_buffer=False) as file:
            all_rows = file.metadata.num_rows
            rows = self._fitting_rows(len(file.schema_arrow))
            head = _first_rows(file, rows)
        # Conversion can widen a table a thousandfold, so one row is tried first.
        all_columns = convert(head.slice(0, 1)).shape[1]
        rows = min(rows, self._fitting_rows(all_columns))
        table = convert(head.slice(0, rows))
        if len(table) == all_rows and all_columns <= MAX_SHEET_COLUMNS:
            return Sheet(name, table, is_data, cut_mark)
        table = table.iloc[:, : MAX_SHEET_COLUMNS - 1]
        label = say(
            "excerpt.label",
            rows=len(table),
            all_rows=all_rows,
            columns=table.shape[1],
            all_columns=all_columns,
            file=source,
        )
        numbers = pd.Series(range(1, len(table) + 1), table.index, name=label)
        return Sheet(name, pd.concat([numbers, table], axis=1), is_data, cut_mark, is_excerpt=True)

    def _fitting_rows(self, columns: int) -> int:
        return min(max(self.most_cells // min(columns, MAX_SHEET_COLUMNS), 1), MAX_SHEET_ROWS - 1)


def _first_rows(file: pq.ParquetFile, rows: int) -> pa.Table:
    batches: list[pa.RecordBatch] = []
    # A batch may end early, where a row group does.
    for batch in file.iter_batches(rows, use_threads=False) if file.num_row_groups else ():
        batches.append(batch)
        if sum(map(len, batches)) >= rows:
            break
    return pa.Table.from_batches(batches, file.schema_arrow).slice(0, rows)
