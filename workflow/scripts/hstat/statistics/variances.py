"""Numerators and denominators, computed once, from which every ratio is made."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.compiled import summing_kernel

# What rounding leaves of a constant, as a share of the largest |f|.
_ROUNDING = 1e-14
# A denominator below this share of Var(f) is zero up to rounding, also for float32 predictions.
_NEGLIGIBLE = 1e-12
_CHUNK = 2048


@dataclass(frozen=True)
class Variances:
    """For some features, pairs or triples: named variances of shape (items, outputs)."""

    names: dict[str, list[Any]]  # such as feature_1 and feature_2
    outputs: list[str]
    values: dict[str, Floats]
    rows: int | Ints  # one count, or one an item

    def summed(self, name: str) -> Floats:
        """The headline adds up numerators over the outputs, and denominators too."""
        return self.values[name].sum(axis=1)

    def by_output(self) -> dict[str, Self]:
        return {
            output: type(self)(
                self.names, [output], {k: v[:, [place]] for k, v in self.values.items()}, self.rows
            )
            for place, output in enumerate(self.outputs)
        }

    def to_table(self) -> pd.DataFrame:
        items = len(next(iter(self.names.values())))
        columns = {key: np.repeat(names, len(self.outputs)) for key, names in self.names.items()}
        columns["output"] = np.tile(self.outputs, items)
        table = pd.DataFrame(columns, dtype="str")
        rows = np.repeat(np.broadcast_to(self.rows, items), len(self.outputs))
        return table.assign(**{k: v.ravel() for k, v in self.values.items()}, rows=rows)

    @classmethod
    def from_table(cls, table: pd.DataFrame, outputs: list[str]) -> Self:
        first = table.iloc[:: len(outputs)]
        names = {key: first[key].tolist() for key in table if key.startswith("feature")}
        values = {
            key: table[key].to_numpy().reshape(-1, len(outputs))
            for key in table
            if key.startswith("var_")
        }
        return cls(names, outputs, values, first["rows"].to_numpy())


class Moments:
    """Weighted variances over the rows, in which what rounding leaves of a constant is zero."""

    def __init__(self, prediction: Floats, shares: Floats) -> None:
        # Equal shares are read from one short stretch, which stays in the cache.
        self._shares = shares[:_CHUNK] if shares.min() == shares.max() else shares
        self._floor = (_ROUNDING * np.abs(prediction).max()) ** 2
        self._zeros = np.zeros(prediction.shape)
        self.var_f = self.variance(prediction)

    def variance(self, values: Floats) -> Floats:
        """From (outputs, rows) to (outputs,)."""
        return self.alone_and_plus(values, self._zeros, self._zeros)[0]

    def alone_and_plus(self, values: Floats, first: Floats, second: Floats) -> Floats:
        """Var(values) and Var(values + first + second) in one pass: shape (2, outputs)."""
        result = np.empty((2, len(values)))
        values, first, second = map(np.ascontiguousarray, (values, first, second))
        _two_variances(values, first, second, self._shares, self._floor, result)
        return result

    def settled(self, variances: Floats) -> Floats:
        return np.where(variances > self._floor, variances, 0.0)

    def for_each(self, items: int) -> Floats:
        """Var(f), repeated for a `Variances`."""
        return np.tile(self.var_f, (items, 1))


def ratio(numerator: Floats, denominator: Floats, var_f: Floats) -> Floats:
    """Not clipped. Zero where the denominator is zero up to rounding."""
    defined = (denominator > _NEGLIGIBLE * var_f) & (var_f > 0)
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=defined)


def h_columns(unclipped: Floats) -> dict[str, Floats]:
    h2 = np.minimum(unclipped, 1.0)
    return {"H2": h2, "H": np.sqrt(h2)}


def ranked(columns: dict[str, Any], *by: str, numbered: bool = True) -> pd.DataFrame:
    """Largest first. Ties keep their order, which is that of the table's columns."""
    order = np.lexsort([-columns[name].astype(float) for name in reversed(by)])
    table = {"rank": np.arange(1, len(order) + 1)} if numbered else {}
    for name, values in columns.items():
        if isinstance(values, list):
            table[name] = pd.Index([values[place] for place in order], tupleize_cols=False).array
        else:
            table[name] = values[order] if isinstance(values, np.ndarray) else values
    return pd.DataFrame(table, copy=False)


def stack_by_class(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["class", None]).reset_index("class").reset_index(drop=True)


@summing_kernel
def _two_variances(
    values: Floats, first: Floats, second: Floats, shares: Floats, floor: float, result: Floats
) -> None:
    for output in range(len(values)):
        # Measured from the first row, the sums of squares lose no digits to a large mean.
        x_0, y_0 = values[output, 0], values[output, 0] + first[output, 0] + second[output, 0]
        mean_x = square_x = mean_y = square_y = 0.0
        for start in range(0, values.shape[1], _CHUNK):
            x = values[output, start : start + _CHUNK]
            a, b = first[output, start:], second[output, start:]
            w = shares[start:] if start < len(shares) else shares
            for row in range(len(x)):
                dx, dy = x[row] - x_0, x[row] + a[row] + b[row] - y_0
                mean_x += w[row] * dx
                square_x += w[row] * dx * dx
                mean_y += w[row] * dy
                square_y += w[row] * dy * dy
        alone, plus = square_x - mean_x * mean_x, square_y - mean_y * mean_y
        result[0, output] = alone if alone > floor else 0.0
        result[1, output] = plus if plus > floor else 0.0
