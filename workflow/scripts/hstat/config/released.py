"""The dataset keys under which a table is read as it was for an export of format version 1.

That version chose rows and columns by guesses that are no longer made. The export's workbook
records what it chose, and this module says the same in keys.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from hstat.errors import HstatError
from hstat.reading import Table, read_table
from hstat.reading.body import is_text

_READING_KEYS = ("sheet", "encoding", "separator", "decimal", "header_row", "column_names")
_RAW_SHEETS = ("Raw data", "原始数据")
_RECORD_SHEETS = ("Preparation", "预处理记录")


def table_keys(dataset: dict[str, Any], export: Path) -> dict[str, Any]:
    """`dataset` holds the exported keys, with a `path` that can be opened."""
    record, raw = _sheet(export, _RECORD_SHEETS), _sheet(export, _RAW_SHEETS)
    keys = dict(dataset, keep_rows="all")
    if keys["missing"] == "auto":
        keys["missing"] = "classic"
    for encoding in record.loc[record["decision"] == "encoding", "detail"]:
        keys["encoding"] = encoding
    reading = {key: keys[key] for key in (*_READING_KEYS, "missing_values", "keep_rows")}
    table = read_table(Path(keys["path"]), target=keys["target_column"], **reading)

    def columns(*decisions: str) -> list[str]:
        named = set(record.loc[record["decision"].isin(decisions), "column"])
        return [name for name in table.columns if name in named]

    if keys["feature_cols"] is None:
        # A constant column counts too, since its gaps have cost rows.
        keys["feature_cols"] = columns(
            "number", "boolean", "category", "constant", "missing feature"
        )
    # Cells such as 2室 were levels, and are now numbers or a fault.
    levels = columns("category", "classification", "not numeric")
    read = (table.columns[name] for name in levels)
    with_units = [one.name for one in read if one.written is not None or one.fault]
    keys["categorical_cols"] = [*keys["categorical_cols"], *with_units]
    count = int(record.loc[record["decision"] == "read", "count"].item())
    numeric = [name for name in columns("number", "regression") if name in raw]
    numeric = [name for name in numeric if table.columns[name].numbers is not None]
    keys["skip_rows"] = _absent_rows(table, raw[numeric], count)
    return keys


def _sheet(export: Path, names: tuple[str, ...]) -> pd.DataFrame:
    for path in sorted(export.glob("HStat-*_results_*.xlsx")):
        with CalamineWorkbook.from_path(path) as workbook:
            for name in set(names) & set(workbook.sheet_names):
                header, *rows = workbook.get_sheet_by_name(
                    name, load_merged_cells=False
                ).to_python()
                return pd.DataFrame(rows, columns=header)
    raise HstatError(
        f"{export} lacks its workbook, or the sheet {names[0]!r} in it, which says how the table "
        "was read. Put the workbook back as it was exported."
    )


def _absent_rows(table: Table, raw: pd.DataFrame, count: int) -> list[int]:
    """The file's rows that are not among the `count` rows that `raw` shows, or starts to show."""
    then = raw.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    now = np.empty((len(table.rows), raw.shape[1]))
    for position, name in enumerate(raw):
        column = table.columns[name]
        # Only `raw` still has markers such as -200.
        now[:, position] = column.numbers if is_text(column.raw) else column.raw.to_numpy()
    absent, matched = [], 0
    for row, values in zip(table.rows.tolist(), now, strict=True):
        if matched < count and (matched >= len(then) or _are_equal(values, then[matched])):
            matched += 1
        else:
            absent.append(row)
    return absent


def _are_equal(now: np.ndarray, then: np.ndarray) -> bool:
    now, then = (np.nan_to_num(values, posinf=0, neginf=0) for values in (now, then))
    return bool(np.allclose(now, then, rtol=1e-12, atol=0))
