"""One number format for each column of a table, alike on a page and in a workbook."""

import math
from dataclasses import dataclass

import pandas as pd

_MOST_DECIMALS = 8
_TOO_LARGE = 1e9


@dataclass(frozen=True)
class ColumnFormat:
    """Without `decimals`, every value has an exponent."""

    decimals: int | None
    # Whether a positive value under the last decimal shows as "<0.001".
    has_floor: bool = True

    def __call__(self, value: float) -> str:
        if self.decimals is None:
            return f"{value:.2E}"
        if self.has_floor and 0 < value < float(self._floor):
            return f"<{self._floor}"
        return f"{value:z,.{self.decimals}f}"

    @property
    def for_excel(self) -> str:
        if self.decimals is None:
            return "0.00E+00"
        fixed = f"#,##{0:.{self.decimals}f}"
        return f'[=0]{fixed};[<{self._floor}]"<{self._floor}";{fixed}' if self.has_floor else fixed

    @property
    def _floor(self) -> str:
        assert self.decimals is not None
        return f"{10.0**-self.decimals:.{self.decimals}f}"


def column_format(name: str, values: pd.Series) -> ColumnFormat:
    """Ratios and p-values get three decimals. Strengths and scores have units, and get as many
    as give them three digits, but a negligible strength does not lengthen its whole column."""
    sizes = values.abs()
    sizes = sizes[(sizes > 0) & (sizes < math.inf)]
    if name not in ("strength", "value") or sizes.empty:
        return ColumnFormat(3)
    decimals = _for_three_digits(sizes.min())
    if name == "strength":
        decimals = min(decimals, max(_for_three_digits(sizes.max()) + 1, 3))
    if decimals > _MOST_DECIMALS or sizes.max() >= _TOO_LARGE:
        return ColumnFormat(None)
    return ColumnFormat(decimals, has_floor=name == "strength")


def _for_three_digits(size: float) -> int:
    return max(2 - math.floor(math.log10(size)), 0)
