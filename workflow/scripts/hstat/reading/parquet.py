"""Parquet files, whose columns already have names and types."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hstat.errors import HstatError
from hstat.reading.body import Body, is_text, stripped
from hstat.reading.cells import as_written
from hstat.reading.options import Note, ReadingOptions
from hstat.reading.other_rows import skip_listed_rows
from hstat.reading.sizes import refuse_oversize


def read_parquet(path: Path, options: ReadingOptions) -> Body:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            refuse_oversize(file.metadata.num_rows, len(file.schema_arrow))
            table = file.read()
    except pa.ArrowException as error:
        raise HstatError(f"The file is not valid parquet ({error}). Save it again.") from None
    # pandas stores an unnamed index under a name of its own.
    names = [
        "" if name.startswith("__index_level_") else name.strip() for name in table.column_names
    ]
    names = [as_written(name) for name in options.column_names or ()] or names
    columns = [_simplified(column, as_text=options.as_text) for column in table.columns]
    body = Body(names, columns, np.arange(len(table)) + 1, [Note("format", detail="parquet")])
    skip_listed_rows(body, options)
    return body


def _simplified(column: pa.ChunkedArray, *, as_text: bool) -> pa.ChunkedArray:
    """Reduce Arrow's many types to numbers, booleans, dates, categories and text."""
    kind = column.type
    if pa.types.is_decimal(kind) or pa.types.is_string_view(kind) or pa.types.is_null(kind):
        column = column.cast(pa.string())
    if is_text(column):
        return stripped(column)
    if not as_text and (pa.types.is_primitive(kind) or pa.types.is_dictionary(kind)):
        return column
    cells = [None if cell is None else as_written(cell) for cell in column.to_pylist()]
    return stripped(pa.chunked_array([cells], pa.string()))
