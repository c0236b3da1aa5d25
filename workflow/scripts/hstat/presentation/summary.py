"""summary.xlsx and index.html, which show the comparison of the runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hstat.presentation.comparison import Comparison, Run, compare, overview
from hstat.presentation.excerpts import Excerpts
from hstat.presentation.language import Messages
from hstat.presentation.pages import render
from hstat.presentation.xlsx import Sheet, prose_sheet

_PAGE_PAIRS = 10
_RUN_COLUMNS = (
    *("dataset", "model", "status", "error", "H2_total", "p_total"),
    *("top_feature_1", "top_feature_2", "top_strength", "top_p_adjusted", "poor_model"),
    *("model_type", "rank_by", "output", "scale", "null_replicates", "report"),
)
# Past this, the sheet of all pairs would slow every rerun of a large sweep.
_ALL_PAIRS_CELLS = 500_000


@dataclass(frozen=True)
class Summary:
    runs: Sequence[Run]
    all_pairs: Path
    language: str

    @cached_property
    def _overviews(self) -> list[dict[str, Any]]:
        return [overview(run) for run in self.runs]

    @cached_property
    def _comparison(self) -> Comparison:
        return compare(self.runs, self.all_pairs)

    def page(self) -> str:
        comparison = self._comparison
        datasets: dict[str, list[Any]] = {name: [] for name in comparison.models}
        for pair in comparison.agreement.reset_index().itertuples():
            datasets[pair.dataset].append(pair)
        cells = {
            (row.dataset, row.model, row.feature_1, row.feature_2): row
            for row in comparison.leading.itertuples()
        }
        return render(
            "index.html",
            self.language,
            runs=self._overviews,
            comparison=comparison,
            datasets=datasets,
            results=cells,
            most_pairs=_PAGE_PAIRS,
        )

    def sheets(self) -> list[Sheet]:
        sheet_names = self.runs[0].settings["report"]["sheet_names"] if self.runs else self.language
        name, say = Messages("workbook", sheet_names), Messages("workbook", self.language)
        tables = {
            "runs": self._runs_table(),
            "agreement": self._comparison.agreement.reset_index(),
            # A model may be called "dataset".
            "ranks": self._comparison.by_model("rank").reset_index(allow_duplicates=True),
            "strengths": self._comparison.by_model("strength").reset_index(allow_duplicates=True),
        }
        excerpts = Excerpts(self.all_pairs.parent, self.language, _ALL_PAIRS_CELLS)
        notes = [(name(f"sheet.{key}"), say(f"summary.{key}")) for key in tables]
        return [
            *(Sheet(name(f"sheet.{key}"), table) for key, table in tables.items()),
            excerpts.sheet(name("sheet.pairs"), self.all_pairs),
            prose_sheet(name("sheet.notes"), notes),
        ]

    def _runs_table(self) -> pd.DataFrame:
        """Runs differ in their scores, which belong together after the status."""
        table = pd.DataFrame(self._overviews)
        scores = [name for name in table if name not in _RUN_COLUMNS]
        return table.reindex(columns=[*_RUN_COLUMNS[:4], *scores, *_RUN_COLUMNS[4:]])
