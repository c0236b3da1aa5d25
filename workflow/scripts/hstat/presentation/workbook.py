"""A run's workbook: the nine fixed sheets, and then the further ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hstat.models.encoding import one_hot
from hstat.presentation.excerpts import Excerpts
from hstat.presentation.language import Messages
from hstat.presentation.parameters import parameters
from hstat.presentation.text.answer import answer
from hstat.presentation.text.described_run import SCORED_PARTS, SCORES, DescribedRun
from hstat.presentation.text.paper import Paper, paper
from hstat.presentation.text.tables import MEASURED_COLUMNS, P_COLUMNS, PrintedTable
from hstat.presentation.text.topics import preparation_in_words, topics
from hstat.presentation.text.verdicts import cautions_by_pair, verdict_word
from hstat.presentation.xlsx import Sheet, prose_sheet

# Someone who lowers `max_sheet_cells` wants less data, and still all the results.
_RESULT_CELLS = 2_000_000
_TOP_COLUMNS = (
    *("rank", "feature_1", "feature_2", "verdict", "p_adjusted", "pure_strength", "strength"),
    *("H2", "H", "effect", "cautions"),
)
_P_FORMAT = '[<0.001]"<0.001";0.000'


@dataclass(frozen=True)
class RunWorkbook:
    run: DescribedRun
    sheet_names: str
    max_sheet_cells: int

    def sheets(self) -> list[Sheet]:
        text = paper(self.run)
        fixed, further = list(self._fixed(text)), list(self._further(text))
        return [*fixed, self._notes([*fixed, *further]), *further]

    @property
    def _say(self) -> Messages:
        return Messages("workbook", self.run.language)

    def _excerpts(self, least_cells: int = 0) -> Excerpts:
        results_dir = self.run.results.files.dataset.folder.parent
        return Excerpts(results_dir, self.run.language, max(self.max_sheet_cells, least_cells))

    def _name(self, key: str) -> str:
        return Messages("workbook", self.sheet_names)(f"sheet.{key}")

    def _fixed(self, text: Paper) -> Iterator[Sheet]:
        files, name = self.run.results.files, self._name
        data, stored = self._excerpts().sheet, self._excerpts(_RESULT_CELLS).sheet
        yield data(name("raw"), files.dataset.raw, is_data=True, convert=_as_stored)
        yield data(name("processed"), files.dataset.processed, is_data=True, convert=self._encoded)
        formats = dict.fromkeys(P_COLUMNS, _P_FORMAT)
        yield Sheet(
            name("top_pairs"), self._top_pairs(), formats=formats, printed_columns=len(_TOP_COLUMNS)
        )
        yield stored(name("pairs"), files.pairs)
        yield stored(name("features"), files.features)
        yield stored(name("metrics"), files.metrics, convert=self._metrics)
        cut_mark = self._say("excerpt.cut", file=files.manifest.name)
        yield Sheet(name("parameters"), parameters(self.run), cut_mark=cut_mark, widest=90)
        yield stored(name("pd1d"), files.pd1d, is_data=True)
        yield Sheet(name("figures"), self._figures(text), widest=90)

    def _further(self, text: Paper) -> Iterator[Sheet]:
        files, name = self.run.results.files, self._name
        yield Sheet(name("preparation"), preparation_in_words(self.run))
        for key in ("triples", "pairs_by_class", "features_by_class", "candidates"):
            sheet = self._excerpts(_RESULT_CELLS).sheet(name(key), getattr(files, key))
            if len(sheet.table):
                yield sheet
        parts = [(self.run.say("paper.methods"), paragraph) for paragraph in text.methods]
        parts += [(self.run.say("paper.results"), paragraph) for paragraph in text.results]
        parts += [(figure.label, figure.caption) for figure in text.figures]
        parts += [(table.label, table.caption) for table in text.tables]
        parts += [(self.run.say("paper.references"), entry) for entry in text.references]
        yield prose_sheet(name("paper"), parts)
        yield from (_table_sheet(name(f"table_{table.name}"), table) for table in text.tables)

    def _encoded(self, rows: pa.Table) -> pd.DataFrame:
        table, features = rows.to_pandas(), self.run.results.dataset.features
        return pd.concat([one_hot(table[features]), table.drop(columns=features)], axis=1)

    def _top_pairs(self) -> pd.DataFrame:
        run, top = self.run, self.run.top_pairs
        top = top.assign(
            verdict=[verdict_word(run, pair) for pair in top.itertuples()],
            effect=[run.effects.get(rank, "") for rank in top["rank"]],
            cautions=cautions_by_pair(run, top),
        )
        return top[list(dict.fromkeys([*_TOP_COLUMNS, *top.columns]))]

    def _metrics(self, rows: pa.Table) -> pd.DataFrame:
        table = rows.to_pandas()
        parts = {name + end: part for name in SCORES for part, end in SCORED_PARTS.items()}
        meanings = [self._say(f"metric.{parts.get(name, name)}") for name in table["metric"]]
        return table.assign(meaning=meanings)

    def _figures(self, text: Paper) -> pd.DataFrame:
        listed = self.run.results.figures
        labels = {Path(figure.file).with_suffix(""): figure.label for figure in text.figures}
        stems = (Path(file).parent / Path(file).stem for file in listed["file"])
        return listed.assign(label=[labels.get(stem, "") for stem in stems])

    def _notes(self, sheets: list[Sheet]) -> Sheet:
        say, results = self._say, self.run.results
        found = answer(self.run)
        parts = [(found.headline, line) for line in (found.explanation, *found.warnings)]
        parts += [
            (f"{pair.name}: {pair.verdict}", self.run.paragraph([pair.effect, *pair.cautions]))
            for pair in found.pairs
        ]
        parts += [(topic.heading, line) for topic in topics(self.run) for line in topic.sentences]
        parts += [
            (say("note.excerpt", sheet=sheet.name), sheet.table.columns[0])
            for sheet in sheets
            if sheet.is_excerpt
        ]
        parts += [
            (say("note.column", name=name), say(f"glossary.{name}"))
            for name in dict.fromkeys([*results.pairs.columns, *results.features.columns])
            if f"glossary.{name}" in say
        ]
        return prose_sheet(self._name("notes"), parts)


def _table_sheet(name: str, table: PrintedTable) -> Sheet:
    rows = pd.DataFrame({column.header: column.values for column in table.columns})
    formats = {column.header: _P_FORMAT for column in table.columns if column.name in P_COLUMNS}
    measured = tuple(column.header for column in table.columns if column.name in MEASURED_COLUMNS)
    return Sheet(name, rows, formats=formats, measured=measured)


def _as_stored(rows: pa.Table) -> pd.DataFrame:
    """NumPy's types would turn whole numbers with gaps into floats, and lose their last digits."""
    return rows.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
