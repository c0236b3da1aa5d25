"""A finished run's tables and records, each read when it is first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from hstat.layout import RunFiles
from hstat.records import AnalysisRecord, DatasetRecord

PAIR = ["feature_1", "feature_2"]
# A smaller share of Var(f) is rounding, even for libraries that predict in float32.
_ROUNDING_SHARE = 1e-12


def is_interaction(share: Any) -> Any:
    return share > _ROUNDING_SHARE


def features_by_rank(pairs: pd.DataFrame) -> list[str]:
    """The features, in the order of the first pair that each is in."""
    return list(pd.unique(pairs[PAIR].to_numpy().ravel()))


def confirmed_first(pairs: pd.DataFrame) -> pd.DataFrame:
    """Whatever ranked them. The confirmed pairs keep their order, and so do the others."""
    if "verdict" not in pairs:
        return pairs
    return pairs.sort_values("verdict", key=lambda verdict: verdict != "confirmed", kind="stable")


@dataclass(frozen=True)
class Results:
    """What docs/outputs.md describes. The tables are shared between callers: do not alter them."""

    files: RunFiles

    @cached_property
    def record(self) -> AnalysisRecord:
        return AnalysisRecord.read(self.files.record)

    @cached_property
    def dataset(self) -> DatasetRecord:
        return DatasetRecord.read(self.files.dataset.record)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return pd.read_parquet(self.files.pairs)

    @cached_property
    def features(self) -> pd.DataFrame:
        return pd.read_parquet(self.files.features)

    @cached_property
    def triples(self) -> pd.DataFrame:
        return pd.read_parquet(self.files.triples)

    @cached_property
    def metrics(self) -> dict[str, float]:
        table = pd.read_parquet(self.files.metrics)
        return dict(zip(table["metric"], table["value"], strict=True))

    @cached_property
    def candidates(self) -> pd.DataFrame:
        return pd.read_parquet(self.files.candidates)

    @cached_property
    def pd1d(self) -> pd.DataFrame:
        return pd.read_parquet(self.files.pd1d)

    @cached_property
    def preparation(self) -> pd.DataFrame:
        return pd.read_parquet(self.files.dataset.preparation)

    @cached_property
    def figures(self) -> pd.DataFrame:
        """The main figures, one row a file."""
        return pd.read_parquet(self.files.figure_list)

    def processed(self, columns: Sequence[str]) -> pd.DataFrame:
        """Some columns of the analysed rows."""
        return pd.read_parquet(self.files.dataset.processed, columns=list(dict.fromkeys(columns)))

    def surfaces(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The grid surfaces of some rows of `pairs`, in that order, without reading the others."""
        # Parquet filters cannot name pairs, so they narrow the rows and the join picks.
        filters = [(key, "in", list(pairs[key].unique())) for key in PAIR]
        batches = self.record.batches
        paths = [self.files.surfaces(batch, batches) for batch in range(1, batches + 1)]
        near = pq.read_table(paths, filters=filters if len(pairs) else None).to_pandas()
        return pairs[PAIR].merge(near.astype(dict.fromkeys(PAIR, "str")), on=PAIR)
