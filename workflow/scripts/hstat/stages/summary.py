"""Compare the runs of the config, and no others."""

from pathlib import Path
from typing import Any

from hstat import storage
from hstat.layout import ResultFiles
from hstat.presentation.comparison import Run, overview, runs_table, write_all_pairs


def run(
    results_dir: Path, threads: int, *, runs: list[dict[str, Any]], language: str, pages: bool
) -> None:
    compared = [Run(results_dir, **each) for each in runs]
    files = ResultFiles(results_dir)
    overviews = [overview(each) for each in compared]
    write_all_pairs(compared, files.summary)
    storage.write_table(runs_table(overviews), files.runs)
    if not pages:
        return
    # The `tables` target should not pay for importing openpyxl and Jinja.
    from hstat.presentation.summary import Summary
    from hstat.presentation.xlsx import write_workbook

    summary = Summary(compared, overviews, files.summary, language)
    sheets, page = summary.sheets(), summary.page()
    write_workbook(sheets, files.workbook)
    storage.write_text(page, files.index)
