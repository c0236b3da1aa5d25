"""The text, figures, tables and references for a paper."""

from dataclasses import dataclass

from hstat.presentation.text import statements, verdicts
from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.text.methods import methods_paragraphs
from hstat.presentation.text.references import references
from hstat.presentation.text.tables import PrintedTable, paper_tables

_OF_OTHER_PAIRS = (
    *(statements.further_pairs, verdicts.untestable_pairs),
    *(statements.stability, statements.cautions),
)
_OF_MODEL = (
    *(statements.accuracy, statements.weakness, statements.total, statements.refit_test),
    *(statements.top_features, statements.top_triple),
)


@dataclass(frozen=True)
class PaperFigure:
    name: str
    label: str
    caption: str
    file: str
    pair: tuple[str, str]  # empty names, unless it is one pair's interaction plot


@dataclass(frozen=True)
class Paper:
    methods: list[str]  # paragraphs
    results: list[str]
    figures: list[PaperFigure]
    tables: list[PrintedTable]
    references: list[str]


def paper(run: DescribedRun) -> Paper:
    methods, figures, tables = methods_paragraphs(run), _figures(run), paper_tables(run)
    results = _results_paragraphs(run, figures, tables)
    return Paper(methods, results, figures, tables, references(" ".join(methods), run.language))


def _figures(run: DescribedRun) -> list[PaperFigure]:
    """A skipped figure has no file, and so no number."""
    listed = run.results.figures
    drawn = listed[listed["file"].str.endswith(".png")]
    if run.leading.empty:
        # A figure of its own would make a finding of a pair that was not confirmed.
        drawn = drawn[drawn["name"] != "interaction_plot"]
    return [
        PaperFigure(
            row.name,
            run.say("paper.figure", number=number),
            row.caption,
            row.file,
            (row.feature_1, row.feature_2),
        )
        for number, row in enumerate(drawn.itertuples(), start=1)
    ]


def _results_paragraphs(
    run: DescribedRun, figures: list[PaperFigure], tables: list[PrintedTable]
) -> list[str]:
    """What the test found; each leading pair; the other pairs; the model; where to look."""
    paragraphs = [[verdicts.outcome_sentence(run)]]
    for pair in run.leading.itertuples():
        plots = (each for each in figures if each.pair == (pair.feature_1, pair.feature_2))
        shown = (run.say("results.pair.plot", label=plot.label) for plot in plots)
        paragraphs.append([*statements.pair_in_full(run, pair), *shown])
    for parts in (_OF_OTHER_PAIRS, _OF_MODEL):
        paragraphs.append([line for part in parts for line in part(run)])
    contents = (run.say(f"paper.holds.{table.name}", label=table.label) for table in tables)
    closing = [run.say("paper.see_tables", tables=run.clauses(contents))]
    if figures:
        closing.append(run.say("paper.see_figures", last=len(figures)))
    paragraphs.append([*closing, run.say("paper.no_causes")])
    return [run.paragraph(sentences) for sentences in paragraphs if sentences]
