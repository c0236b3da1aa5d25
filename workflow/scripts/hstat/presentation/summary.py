"""summary.xlsx and index.html, which show the comparison of the runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hstat.presentation.comparison import ComparedRun, Comparison, compare, runs_table
from hstat.presentation.excerpts import Excerpts
from hstat.presentation.language import Messages
from hstat.presentation.numbers import p_relation
from hstat.presentation.pages import render
from hstat.presentation.xlsx import Sheet, prose_sheet

_PAGE_PAIRS = 10
_CONFIRMED_OF_RUN = 5
# Past this, the sheet of all pairs would slow every rerun of a large sweep.
_ALL_PAIRS_CELLS = 500_000


@dataclass(frozen=True)
class Summary:
    runs: Sequence[ComparedRun]
    overviews: list[dict[str, Any]]
    all_pairs: Path
    language: str

    @cached_property
    def _comparison(self) -> Comparison:
        return compare(self.runs, self.all_pairs)

    def page(self) -> str:
        comparison = self._comparison
        # A dataset's runs share its labels.
        described = {run.dataset: run.described(self.language) for run in self.runs if run.ok}
        datasets: dict[str, list[Any]] = {name: [] for name in comparison.models}
        for pair in comparison.agreement.reset_index().to_dict("records"):
            name = described[pair["dataset"]].named(pair["feature_1"], pair["feature_2"])
            datasets[pair["dataset"]].append(pair | {"name": name})
        runs = [
            row
            | {
                "confirmed": [
                    (described[row["dataset"]].named(*pair), p_relation(p))
                    for *pair, p in row.get("confirmed", ())
                ]
            }
            for row in self.overviews
        ]
        cells = {
            (row.dataset, row.model, row.feature_1, row.feature_2): row
            for row in comparison.leading.itertuples()
        }
        return render(
            "index.html",
            self.language,
            runs=runs,
            models=comparison.models,
            datasets=datasets,
            results=cells,
            most_pairs=_PAGE_PAIRS,
            most_confirmed=_CONFIRMED_OF_RUN,
            described=described,
        )

    def sheets(self) -> list[Sheet]:
        sheet_names = self.runs[0].settings["report"]["sheet_names"] if self.runs else self.language
        name, say = Messages("workbook", sheet_names), Messages("workbook", self.language)
        tables = {
            "runs": runs_table(self.overviews),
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
