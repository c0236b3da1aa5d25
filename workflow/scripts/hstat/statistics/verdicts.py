"""One verdict for each pair, from the test of the data and what the model has learnt."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.records import DependenceRecord, RunTestRecord, TestRecord

LEVEL = 0.05
# A model has not learnt a pair if its pure strength is under this share of the data's.
_LEARNT_FROM = 0.25
_PAIR = ["feature_1", "feature_2"]


@dataclass(frozen=True)
class Evidence:
    table: pd.DataFrame  # one row for each pair that was tested in full
    test: TestRecord
    dependence: DependenceRecord

    def columns(
        self, names: dict[str, list[Any]], pure_strength: Floats, scale: str
    ) -> dict[str, np.ndarray]:
        """For the named pairs of a model whose output is on `scale`."""
        places = {pair: place for place, pair in enumerate(self._pairs())}
        found = self.table.reindex([places.get(pair, -1) for pair in _each_pair(names)])
        has_row = found.index.to_numpy() >= 0
        p_value = found["p_value"].to_numpy(float)
        screened_out = ~has_row & (not self.test.untestable)
        p_adjusted = np.where(screened_out, 1.0, found["p_adjusted"].to_numpy(float))
        confirmed, untestable = p_adjusted <= LEVEL, np.isnan(p_adjusted)
        size = np.full(len(found), np.nan)  # a decision score has no unit to compare in
        if scale in (self.test.scale, "response", "probability"):
            column = "score_strength" if scale == self.test.scale else "response_strength"
            size[confirmed] = found[column].to_numpy(float)[confirmed]
        verdicts, reasons = ["confirmed", "not_testable"], [self.test.untestable or "inseparable"]
        return {
            "verdict": np.select([confirmed, untestable], verdicts, "not_confirmed"),
            "confirmed": confirmed,
            "p_value": p_value,
            "p_adjusted": p_adjusted,
            "verdict_reason": np.select([untestable, screened_out], [*reasons, "screened_out"], ""),
            "data_strength": size,
            "not_learnt": confirmed & (pure_strength <= _LEARNT_FROM * np.nan_to_num(size)),
            **{name: np.where(has_row, found[name], "") for name in ("twin_1", "twin_2")},
        }

    def records(self, names: dict[str, list[Any]]) -> dict[str, dict[str, Any]]:
        """As analysis.json holds them, beside a table of the named pairs."""
        listed = set(_each_pair(names))
        elsewhere = [
            list(pair)
            for pair, p in zip(self._pairs(), self.table["p_adjusted"], strict=True)
            if p <= LEVEL and pair not in listed
        ]
        test = RunTestRecord(**asdict(self.test), confirmed_elsewhere=elsewhere)
        return {"test": asdict(test), "dependence": asdict(self.dependence)}

    def _pairs(self) -> list[tuple[Any, Any]]:
        return _each_pair({side: self.table[side].tolist() for side in _PAIR})


def _each_pair(names: dict[str, list[Any]]) -> list[tuple[Any, Any]]:
    return list(zip(*(names[side] for side in _PAIR), strict=True))


def ranking_statistic(rank_by: str) -> str:
    """The column that orders the pairs, under `evidence` within each tier."""
    return "pure_strength" if rank_by == "evidence" else rank_by
