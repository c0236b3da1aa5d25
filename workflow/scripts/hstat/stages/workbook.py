"""Write a run's Excel workbook."""

from typing import Any

from hstat.layout import RunFiles
from hstat.presentation.results import Results
from hstat.presentation.text.account import Account
from hstat.presentation.workbook import RunWorkbook
from hstat.presentation.xlsx import write_workbook


def run(
    files: RunFiles,
    threads: int,
    *,
    settings: dict[str, Any],
    top_k_pairs: int,
    language: str,
    sheet_names: str,
    max_sheet_cells: int,
) -> None:
    account = Account(Results(files), settings, top_k_pairs, language)
    write_workbook(RunWorkbook(account, sheet_names, max_sheet_cells).sheets(), files.workbook)
