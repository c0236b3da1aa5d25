"""A model's trees, ready for the two tree engines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.engine.axes import Axis, Columns
from hstat.engine.counting import spread_values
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

    def read_points(self, subset: tuple[int, ...], points: pd.DataFrame) -> Columns:
        """Columns in which only the subset's features mean anything."""
        columns: Columns = [np.zeros(len(points))] * len(self.axes)
        for feature, (_, values) in zip(subset, points.items(), strict=True):
            columns[feature] = self.axes[feature].read(values)
        return columns

    @property
    def leaf_count(self) -> int:
        return sum(part.values.shape[1] for part in self.parts)
