"""What the config says about preparing a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hstat.reading.options import Name


@dataclass(frozen=True)
class PreparingChoices:
    """docs/config.md explains each key."""

    target_column: Name
    feature_cols: Sequence[Name] | None = None
    exclude_cols: Sequence[Name] = ()
    categorical_cols: Sequence[Name] = ()
    weight_column: Name | None = None
    group_column: Name | None = None
    time_column: Name | None = None
    feature_groups: Mapping[str, Sequence[Name]] = field(default_factory=dict)
    date_parts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    level_order: Mapping[str, Sequence[Name]] = field(default_factory=dict)
    task: str = "auto"
    target_transform: str = "none"
    encode_categorical: bool = True
    missing: str = "auto"
