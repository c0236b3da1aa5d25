"""What readers call a column: the config's `labels`, and the unit that its cells carried."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Labels:
    """Both mappings are by column name. A column without a label keeps its name."""

    given: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    # The target, if it is analysed as its logarithm.
    logged: str | None = None

    def __call__(self, column: object) -> str:
        """For lists and tables. Two columns never get the same label."""
        return self._label(str(column), "")

    def with_unit(self, column: object) -> str:
        """For an axis, or beside the column's values. A given label is taken as complete."""
        name = str(column)
        return self._label(name, "" if name in self.given else self.units.get(name, ""))

    def _label(self, name: str, unit: str) -> str:
        label = self.given.get(name, name)
        if name in self.given and Counter(self.given.values())[label] > 1:
            label = f"{label} [{name}]"
        label = f"{label} ({unit})" if unit else label
        return f"ln({label})" if name == self.logged else label
