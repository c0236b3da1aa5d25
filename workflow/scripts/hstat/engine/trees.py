"""A model's trees, ready for the two tree engines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.engine.axes import Axis, Columns
from hstat.engine.counting import count_rows, spread_values
from hstat.engine.parts import Part
from hstat.models.ensemble import Link


@dataclass(frozen=True)
class Trees:
    """f = link(offset + the sum of the parts)."""

    axes: list[Axis]
    parts: list[Part]
    offset: Floats  # (scores, 1)
    link: Link | None

    def score(self, columns: Columns, threads: int) -> Floats:
        sums = np.zeros((1, len(self.offset), len(columns[0])))
        for part in self.parts:
            spread_values(part, part.codes(columns, threads), part.values, sums, threads)
        return sums[0] + self.offset

    def rarity(self, columns: Columns, threads: int) -> Floats:
        """For each row: every leaf shares the size of its value out among the rows in it."""
        sums = np.zeros((1, 1, len(columns[0])))
        for part in self.parts:
            codes = part.codes(columns, threads)
            counts = count_rows(part, codes, sums.size, None, 0, threads).inside
            sizes = np.abs(part.values).sum(axis=0, keepdims=True)
            spread_values(part, codes, sizes / np.maximum(counts, 1), sums, threads)
        return sums[0, 0]

    def read_points(self, subset: tuple[int, ...], points: pd.DataFrame) -> Columns:
        """Columns in which only the subset's features mean anything."""
        columns: Columns = [np.zeros(len(points))] * len(self.axes)
        for feature, (_, values) in zip(subset, points.items(), strict=True):
            columns[feature] = self.axes[feature].read(values)
        return columns

    @property
    def leaf_count(self) -> int:
        return sum(part.values.shape[1] for part in self.parts)
