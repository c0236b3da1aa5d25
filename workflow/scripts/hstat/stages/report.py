"""Write a run's report.html."""

from typing import Any

from hstat import storage
from hstat.layout import RunFiles
from hstat.presentation.report import RUN_LINKS, report_page
from hstat.presentation.results import Results
from hstat.presentation.text.described_run import DescribedRun


def run(
    files: RunFiles, threads: int, *, settings: dict[str, Any], top_k_pairs: int, language: str
) -> None:
    described = DescribedRun(Results(files), settings, top_k_pairs, language)
    storage.write_text(report_page(described, RUN_LINKS), files.report)
