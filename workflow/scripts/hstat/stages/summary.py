"""Compare the runs of the config, and no others."""

from typing import Any

from hstat import storage
from hstat.layout import ResultFiles
from hstat.presentation import terminal
from hstat.presentation.comparison import ComparedRun, overviews, runs_table, write_all_pairs


def run(files: ResultFiles, threads: int, *, runs: list[dict[str, Any]]) -> None:
    compared = [ComparedRun(files.folder, **each) for each in runs]
    write_all_pairs(compared, files.summary)
    rows = overviews(compared)
    storage.write_table(runs_table(rows), files.runs)
    storage.write_text(terminal.last_words(compared, rows) + "\n", files.findings)
