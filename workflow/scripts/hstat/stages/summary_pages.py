"""Write summary.xlsx and index.html, which show the comparison of the runs."""

from typing import Any

from hstat import storage
from hstat.layout import ResultFiles
from hstat.presentation.comparison import ComparedRun, overviews
from hstat.presentation.summary import Summary
from hstat.presentation.xlsx import write_workbook


def run(files: ResultFiles, threads: int, *, runs: list[dict[str, Any]], language: str) -> None:
    compared = [ComparedRun(files.folder, **each) for each in runs]
    summary = Summary(compared, overviews(compared), files.summary, language)
    write_workbook(summary.sheets(), files.workbook)
    storage.write_text(summary.page(), files.index)
