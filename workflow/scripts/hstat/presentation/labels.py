"""What readers call a column: the config's `labels`, and the unit that its cells carried."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Labels:
    """Both mappings are by column name. A column without a label keeps its name."""

    given: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, column: object) -> str:
        """For lists and tables. Two columns never get the same label."""
        name = str(column)
        label = self.given.get(name, name)
        return f"{label} [{name}]" if Counter(self.given.values())[label] > 1 else label

    def with_unit(self, column: object) -> str:
        """For an axis, or beside the column's values. A given label is taken as complete."""
        name = str(column)
        if name in self.given or name not in self.units:
            return self(name)
        return f"{name} ({self.units[name]})"
