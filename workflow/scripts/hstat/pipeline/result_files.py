"""Result files as Snakemake sees them: as targets, as other rules' inputs, and in `--report`."""

import atexit
import html
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.io import flag, report
from snakemake.sourcecache import LocalSourceFile

from hstat.layout import RunFiles
from hstat.pipeline.jobs import Job
from hstat.pipeline.plan import Plan
from hstat.pipeline.stage_table import STAGES, written_by

_MAIN_FIGURES = r"plots/[^/]+\.(?:png|pdf|svg)"
_PAGES = {
    "report": "The findings in plain words, with every pair to explore.",
    "workbook": "The data, the statistics and the settings.",
}
_FOLDERS = {"preprocess": "[^/]+/", "summary": ""}


def _pattern_of(stage: str) -> str:
    names = [path.as_posix() for path in written_by(stage, Path(), {"pages": True})]
    choices = [*map(re.escape, names), *[_MAIN_FIGURES] * (stage == "plots")]
    return f"{_FOLDERS.get(stage, '[^/]+/[^/]+/')}(?:{'|'.join(choices)})"


_PATTERNS = {stage: _pattern_of(stage) for stage in STAGES if STAGES[stage].writes}
RESULT_FILE = "|".join(_PATTERNS.values())


def producer(plan: Plan, file: str) -> Job:
    """The job that writes a file, whose path starts from the results folder."""
    stage = next(stage for stage, pattern in _PATTERNS.items() if re.fullmatch(pattern, file))
    if stage == "summary":
        return plan.summary("tables" if file.endswith(".parquet") else "all")
    folders = tuple(file.split("/")[: 1 if stage == "preprocess" else 2])
    for name, jobs in plan.runs.items():
        if name[: len(folders)] == folders:
            return jobs[stage]
    raise SystemExit(f"{file} belongs to no run of this config.")


def report_items(plan: Plan) -> Iterator[Any]:
    """The current figures and pages of each run."""
    captions = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, captions)
    for name, jobs in plan.runs.items():
        files = RunFiles(plan.results_dir.joinpath(*name))
        items = [
            (getattr(files, page), text)
            for page, text in _PAGES.items()
            if not plan.is_due(jobs[page])
        ]
        for stage, listing in (("plots", files.figure_list), ("figures", files.more_figure_list)):
            if not plan.is_due(jobs[stage]):
                items += _pictures(listing)
        for path, text in items:
            caption = _caption_file(text, captions)
            item = report(path.as_posix(), caption, *name, labels={"item": path.stem})
            yield flag(item, "before_update")  # which stops Snakemake from looking for its rule


def _pictures(listing: Path) -> list[tuple[Path, str]]:
    import pandas as pd

    rows = pd.read_parquet(listing, columns=["file", "caption"]).to_numpy()
    return [(listing.parent / file, caption) for file, caption in rows if file.endswith(".png")]


def _caption_file(text: str, folder: Path) -> LocalSourceFile:
    """Captions go through Jinja and reStructuredText, and the names in them must stay text."""
    escaped = html.escape(" ".join(text.split())).replace("{", "&#123;")
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".rst", delete=False) as file:
        file.write(
            f".. raw:: html\n\n   <p>{escaped.encode('ascii', 'xmlcharrefreplace').decode()}</p>\n"
        )
    return LocalSourceFile(file.name)
