"""Settings that speak of single features: from the user's names or order, to a model's columns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hstat.errors import HstatError, listed
from hstat.models.encoding import Encoding

_MONOTONE = ("monotonic_cst", "monotone_constraints")
_INTERACTION = ("interaction_cst", "interaction_constraints")
# The settings with one value a feature, and the value of a feature that is not named.
_PER_FEATURE = {
    **dict.fromkeys(_MONOTONE, 0),
    **dict.fromkeys(("feature_weights", "feature_contri", "feature_contrib", "fc"), 1),
    **dict.fromkeys(("feature_penalty", "fp"), 1),
    **dict.fromkeys(("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"), 0),
    "max_bin_by_feature": 255,
}
_SKLEARN_WORDS = ("pairwise", "no_interactions")


@dataclass(frozen=True)
class FeatureNames:
    """A dataset's features, in the user's order."""

    # Each with what stands for it in the analysis: itself, or its dummies.
    analysed: Mapping[str, Sequence[str]]
    # Columns that were dropped for being constant. The user may have counted them.
    constant: Sequence[str] = ()

    def named(self, key: str, name: object) -> Sequence[str]:
        name = str(name)
        if name in self.analysed:
            return self.analysed[name]
        if any(name in parts for parts in self.analysed.values()):
            return [name]
        if name in self.constant:
            return []
        raise HstatError(f"`{key}` names {name!r}, but the features are {listed(self.analysed)}.")

    def at(self, key: str, position: int) -> Sequence[str]:
        if self.constant:
            raise HstatError(
                f"`{key}` counts the features, but {listed(self.constant)} never varies and is "
                "left out, so the positions are unclear. Give the features' names."
            )
        if not 0 <= position < len(self.analysed):
            raise HstatError(
                f"`{key}` has the position {position}, but the {len(self.analysed)} features count "
                "from 0. Give their names, in quotes if they are numbers."
            )
        return list(self.analysed.values())[position]


def are_in(settings: dict[str, Any]) -> bool:
    return not settings.keys().isdisjoint([*_PER_FEATURE, *_INTERACTION])


def by_name(settings: dict[str, Any], features: FeatureNames) -> dict[str, Any]:
    """The same settings, with every feature under the name that it has in the analysis."""
    named = dict(settings)
    for key, value in settings.items():
        if key in _PER_FEATURE and value is not None:
            named[key] = _values_by_name(key, _parsed(key, value), features)
        elif key in _INTERACTION and value is not None and value not in _SKLEARN_WORDS:
            named[key] = _groups_by_name(key, _parsed(key, value), features)
    return named


def by_column(arguments: dict[str, Any], encoding: Encoding, model_type: str) -> dict[str, Any]:
    """The arguments that name features, in the form that the library takes."""
    features = [column.feature for column in encoding.columns]
    placed: dict[str, Any] = {}
    for key, value in arguments.items():
        if key in _PER_FEATURE and isinstance(value, dict):
            if key in _MONOTONE:
                _refuse_categories(key, value, encoding)
            values = [value.get(feature, _PER_FEATURE[key]) for feature in features]
            placed[key] = tuple(values) if model_type == "xgboost" and key in _MONOTONE else values
        elif key in _INTERACTION and isinstance(value, list):
            # LightGBM would never use a feature that is in no group.
            alone = [
                [name] for name in dict.fromkeys(features) if not any(name in g for g in value)
            ]
            groups = [
                [place for place, feature in enumerate(features) if feature in group]
                for group in value + alone
            ]
            placed[key] = json.dumps(groups) if model_type == "xgboost" else groups
    return placed


def _parsed(key: str, value: Any) -> Any:
    """The libraries' own manuals write these as text: `(1,0,-1)`, `1,0,-1`, `[0,1],[2,3]`."""
    if not isinstance(value, str):
        return value
    try:
        items = json.loads(f"[{value.replace('(', '[').replace(')', ']')}]".replace(",]", "]"))
    except ValueError:
        raise HstatError(f"`{key}` is {value!r}. Write it as a list, or by name.") from None
    is_wrapped = len(items) == 1 and isinstance(items[0], list)
    if is_wrapped and (key in _PER_FEATURE or all(isinstance(item, list) for item in items[0])):
        return items[0]
    return items


def _values_by_name(key: str, value: Any, features: FeatureNames) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        with_dummies = [name for parts in features.analysed.values() for name in parts]
        if len(value) != len(features.analysed):
            left_out = f" (not {listed(features.constant)}, which never varies)"
            raise HstatError(
                f"`{key}` has {len(value)} values, but there are {len(features.analysed)} features"
                f"{left_out * bool(features.constant)}: {listed(features.analysed)}. Give one for "
                f"each, or give them by name, as {{{with_dummies[-1]}: 1}}."
            )
        value = dict(zip(features.analysed, value, strict=True))
    if not isinstance(value, dict):
        raise HstatError(f"`{key}` is {value!r}. Give a list, or a value for each name.")
    if key in _MONOTONE and (wrong := [one for one in value.values() if one not in (-1, 0, 1)]):
        raise HstatError(f"`{key}` takes 1 (rising), -1 (falling) and 0, not {listed(wrong)}.")
    return {
        feature: one
        for name, one in value.items()
        for feature in features.named(key, name)
        if one != _PER_FEATURE[key]
    }


def _groups_by_name(key: str, groups: Any, features: FeatureNames) -> list[list[str]]:
    if not isinstance(groups, list) or not all(isinstance(group, list) for group in groups):
        raise HstatError(
            f"`{key}` is {groups!r}. Give the groups that may interact, as [[a, b], [c, d]]."
        )
    named = [
        [
            feature
            for item in group
            for feature in (features.at if isinstance(item, int) else features.named)(key, item)
        ]
        for group in groups
    ]
    return [group for group in named if group]


def _refuse_categories(key: str, directions: dict[str, int], encoding: Encoding) -> None:
    for column in encoding.columns:
        if column.kind in ("category", "dummy") and directions.get(column.feature):
            raise HstatError(
                f"`{key}` constrains {column.feature!r}, a category, whose levels have no order. "
                "Give it 0, or code its levels as numbers."
            )
