"""A run's workbook: the nine fixed sheets, and then the further ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from hstat.models.encoding import one_hot
from hstat.presentation.excerpts import Excerpts
from hstat.presentation.language import Messages
from hstat.presentation.parameters import parameters
from hstat.presentation.text.account import SCORES, Account
from hstat.presentation.text.findings import findings, preparation_in_words
from hstat.presentation.text.paper import Paper, paper
from hstat.presentation.text.statements import cautions_by_pair
from hstat.presentation.xlsx import Sheet, prose_sheet

# Someone who lowers `max_sheet_cells` wants less data, and still all the results.
_RESULT_CELLS = 2_000_000
_TOP_COLUMNS = (
    *("rank", "feature_1", "feature_2", "H2", "H", "strength", "share", "H2_grid"),
    *("p_value", "p_adjusted", "top_k_frequency", "rank_low", "rank_high"),
)


@dataclass(frozen=True)
class RunWorkbook:
    run: Account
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
        yield Sheet(name("top_pairs"), self._top_pairs())
        yield stored(name("pairs"), files.pairs)
        yield stored(name("features"), files.features)
        yield stored(name("metrics"), files.metrics, convert=self._metrics)
        cut_mark = self._say("excerpt.cut", file=files.manifest.name)
        yield Sheet(name("parameters"), parameters(self.run), cut_mark=cut_mark, widest=90)
        yield stored(name("pd1d"), files.pd1d)
        yield Sheet(name("figures"), self._figures(text), widest=90)

    def _further(self, text: Paper) -> Iterator[Sheet]:
        files, name = self.run.results.files, self._name
        yield Sheet(name("preparation"), preparation_in_words(self.run))
        for key in ("triples", "pairs_by_class", "features_by_class"):
            sheet = self._excerpts(_RESULT_CELLS).sheet(name(key), getattr(files, key))
            if len(sheet.table):
                yield sheet
        parts = [(self.run.say("paper.methods"), text.methods)]
        parts += [(self.run.say("paper.results"), text.results)]
        parts += [(figure.label, figure.caption) for figure in text.figures]
        parts += [(table.label, table.caption) for table in text.tables]
        yield prose_sheet(name("paper"), parts)
        for table in text.tables:
            formats = {header: each.for_excel for header, each in table.formats.items()}
            yield Sheet(name(f"table_{table.name}"), table.rows, formats=formats)

    def _encoded(self, rows: pa.Table) -> pd.DataFrame:
        table, features = rows.to_pandas(), self.run.results.dataset_facts["features"]
        return pd.concat([one_hot(table[features]), table.drop(columns=features)], axis=1)

    def _top_pairs(self) -> pd.DataFrame:
        top = self.run.results.pairs.head(self.run.top_k_pairs)
        notes = cautions_by_pair(self.run, top)
        if not self.run.is_tested:
            untested = self._say("note.not_tested")
            separator = self.run.say("list.semicolon")
            notes = [separator.join(filter(None, [note, untested])) for note in notes]
        first = [name for name in _TOP_COLUMNS if name in top]
        return pd.concat([top[first].assign(cautions=notes), top.drop(columns=first)], axis=1)

    def _metrics(self, rows: pa.Table) -> pd.DataFrame:
        table = rows.to_pandas()
        scores = f"metric.{self.run.facts['scores_on']}"
        meanings = [
            self._say(scores if name.removesuffix("_all_rows") in SCORES else f"metric.{name}")
            for name in table["metric"]
        ]
        return table.assign(meaning=meanings)

    def _figures(self, text: Paper) -> pd.DataFrame:
        listed = self.run.results.figures
        labels = {figure.name: figure.label for figure in text.figures}
        return listed.assign(label=listed["name"].map(labels).astype("str"))

    def _notes(self, sheets: list[Sheet]) -> Sheet:
        say, results = self._say, self.run.results
        parts = [(each.heading, line) for each in findings(self.run) for line in each.sentences]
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


def _as_stored(rows: pa.Table) -> pd.DataFrame:
    """NumPy's types would turn whole numbers with gaps into floats, and lose their last digits."""
    return rows.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
