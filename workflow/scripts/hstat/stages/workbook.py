"""Write a run's Excel workbook."""

from typing import Any

from hstat.layout import RunFiles
from hstat.presentation.results import Results
from hstat.presentation.text.described_run import DescribedRun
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
    described = DescribedRun(Results(files), settings, top_k_pairs, language)
    write_workbook(RunWorkbook(described, sheet_names, max_sheet_cells).sheets(), files.workbook)
