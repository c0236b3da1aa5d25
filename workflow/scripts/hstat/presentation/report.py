"""report.html: one file that works offline."""

from base64 import b64encode
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

from hstat.presentation.explorer import explorer_data
from hstat.presentation.pages import render
from hstat.presentation.text.account import Account
from hstat.presentation.text.findings import findings
from hstat.presentation.text.paper import headed, pair_table, paper

MOST_TABLE_ROWS = 500


def report_page(run: Account) -> str:
    text, folder = paper(run), run.results.files.folder
    pairs = run.results.pairs
    rows, formats = headed(run, pair_table(run, MOST_TABLE_ROWS, further=("share", "H2_grid")))
    return render(
        "report.html",
        run.language,
        run=run,
        dataset=next(iter(run.settings["datasets"])),
        model=next(iter(run.settings["models"])),
        findings=findings(run),
        pairs=rows,
        pair_formats=formats,
        all_pairs=len(pairs),
        explorer=explorer_data(run),
        paper=text,
        pictures=[b64encode((folder / each.file).read_bytes()).decode() for each in text.figures],
        d3=_d3_source(),
        version=version("hstat"),
    )


@cache
def _d3_source() -> str:
    """D3 is a twentieth of Plotly's size. Importing mpld3, which ships it, would load pyplot."""
    path = distribution("mpld3").locate_file("mpld3/js/d3.v5.min.js")
    return Path(str(path)).read_text(encoding="utf-8")
