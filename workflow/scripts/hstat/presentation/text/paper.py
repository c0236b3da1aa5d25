"""The text, figures, tables and references for a paper."""

from dataclasses import dataclass

from hstat.presentation.text import statements, verdicts
from hstat.presentation.text.account import Account
from hstat.presentation.text.methods import methods_paragraphs
from hstat.presentation.text.references import references
from hstat.presentation.text.tables import Table, paper_tables

PAIR_PLOT = "interaction_plot"


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    caption: str
    file: str


@dataclass(frozen=True)
class Paper:
    methods: list[str]  # paragraphs
    results: list[str]
    figures: list[Figure]
    tables: list[Table]
    references: list[str]


def paper(run: Account) -> Paper:
    methods, figures, tables = methods_paragraphs(run), _figures(run), paper_tables(run)
    results = _results_paragraphs(run, figures, tables)
    return Paper(methods, results, figures, tables, references(" ".join(methods), run.language))


def _figures(run: Account) -> list[Figure]:
    """A skipped figure has no file, and so no number."""
    listed = run.results.figures
    drawn = listed[listed["file"].str.endswith(".png")]
    if run.leading.empty:
        # A figure of its own would make a finding of a pair that was not confirmed.
        drawn = drawn[drawn["name"] != PAIR_PLOT]
    return [
        Figure(row.name, run.say("paper.figure", number=number), row.caption, row.file)
        for number, row in enumerate(drawn.itertuples(), start=1)
    ]


def _results_paragraphs(run: Account, figures: list[Figure], tables: list[Table]) -> list[str]:
    """The pairs; the model as a whole; cautions and where to look."""
    paragraphs = (
        (statements.leading_pairs, verdicts.untestable_pairs, statements.stability),
        (
            *(statements.accuracy, statements.weakness, statements.total, statements.refit_test),
            *(statements.top_features, statements.top_triple),
        ),
        (statements.cautions,),
    )
    sentences = [[line for part in parts for line in part(run)] for parts in paragraphs]
    contents = (run.say(f"paper.holds.{table.name}", label=table.label) for table in tables)
    sentences[-1].append(run.say("paper.see_tables", tables=run.clauses(contents)))
    if figures:
        sentences[-1].append(run.say("paper.see_figures", last=len(figures)))
    sentences[-1].append(run.say("paper.no_causes"))
    return list(map(run.paragraph, sentences))
