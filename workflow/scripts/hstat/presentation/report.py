"""report.html: one file that works offline."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.metadata import version

from hstat.presentation.explorer import explorer_data
from hstat.presentation.pages import render
from hstat.presentation.results import PAIR
from hstat.presentation.text.answer import answer
from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.text.paper import paper
from hstat.presentation.text.tables import printed_pairs
from hstat.presentation.text.topics import topics

MOST_TABLE_ROWS = 500
MOST_CARDS = 6
# From a run's folder.
RUN_LINKS = {"workbook": "workbook.xlsx", "index": "../../index.html"}


def report_page(run: DescribedRun, links: Mapping[str, str]) -> str:
    """`links` has the addresses of the "workbook" and the "index", where there are such files."""
    text, found, results = paper(run), answer(run), run.results
    pairs = results.pairs
    listed = pairs[(pairs["rank"] <= MOST_TABLE_ROWS) | pairs.index.isin(run.confirmed.index)]
    explorer = explorer_data(run, listed)
    pictures = {
        figure.file: "data:image/png;base64,"
        + b64encode((results.files.folder / figure.file).read_bytes()).decode()
        for figure in text.figures
    }
    plots = {figure.pair: pictures[figure.file] for figure in text.figures}
    in_table = set(map(run.labels, listed[PAIR].to_numpy().ravel()))
    features = [(feature["name"], at) for at, feature in enumerate(explorer["features"])]
    return render(
        "report.html",
        run.language,
        run=run,
        links=links,
        answer=found,
        cards=[(pair, plots.get(pair.features)) for pair in found.pairs[:MOST_CARDS]],
        pairs=printed_pairs(run, listed),
        ranks=listed["rank"].tolist(),
        confirmed_ranks=set(run.confirmed["rank"]),
        all_pairs=len(pairs),
        filter_choices=sorted(choice for choice in features if choice[0] in in_table),
        explorer=explorer,
        topics=topics(run),
        paper=text,
        pictures=pictures,
        version=version("hstat"),
    )
