"""summary.xlsx and index.html, which show the comparison of the runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hstat.presentation.comparison import DatasetComparison, Run, compare_datasets, overview
from hstat.presentation.excerpts import Excerpts
from hstat.presentation.language import Messages
from hstat.presentation.pages import render
from hstat.presentation.text.account import PAIR
from hstat.presentation.xlsx import Sheet, prose_sheet

_PAGE_PAIRS = 10
_RUN_COLUMNS = (
    *("dataset", "model", "status", "H2_total", "p_total"),
    *("top_feature_1", "top_feature_2", "top_strength", "top_p_adjusted", "poor_model"),
    *("model_type", "rank_by", "output", "scale", "null_replicates", "report", "error"),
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
    def _datasets(self) -> list[DatasetComparison]:
        return compare_datasets(self.runs, self.all_pairs)

    def page(self) -> str:
        return render(
            "index.html",
            self.language,
            runs=self._overviews,
            datasets=self._datasets,
            most_pairs=_PAGE_PAIRS,
        )

    def sheets(self) -> list[Sheet]:
        sheet_names = self.runs[0].settings["report"]["sheet_names"] if self.runs else self.language
        name, say = Messages("workbook", sheet_names), Messages("workbook", self.language)
        tables = {
            "runs": self._runs_table(),
            "agreement": self._stacked([_agreement(each) for each in self._datasets]),
            "ranks": self._stacked([each.by_model("rank") for each in self._datasets]),
            "strengths": self._stacked([each.by_model("strength") for each in self._datasets]),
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
        return table.reindex(columns=[*_RUN_COLUMNS[:3], *scores, *_RUN_COLUMNS[3:]])

    def _stacked(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        if not tables:
            return pd.DataFrame(columns=["dataset", *PAIR])
        stacked = pd.concat(tables, keys=[each.name for each in self._datasets], names=["dataset"])
        return stacked.reset_index(allow_duplicates=True)


def _agreement(dataset: DatasetComparison) -> pd.DataFrame:
    return dataset.agreement.assign(runs=len(dataset.models), top=dataset.top)
