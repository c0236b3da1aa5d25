"""Compare the runs of the config, and no others."""

from typing import Any

from hstat import storage
from hstat.layout import ResultFiles
from hstat.presentation import terminal
from hstat.presentation.comparison import Run, overview, runs_table, write_all_pairs


def run(files: ResultFiles, threads: int, *, runs: list[dict[str, Any]]) -> None:
    compared = [Run(files.folder, **each) for each in runs]
    write_all_pairs(compared, files.summary)
    storage.write_table(runs_table([overview(each) for each in compared]), files.runs)
    findings = [terminal.finding_of(f"{r.dataset}/{r.model}", r.files) for r in compared if r.ok]
    storage.write_text(terminal.findings_text(findings) + "\n", files.findings)
