"""What readers call a column: the config's `labels`, and the unit that its cells carried."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hstat.errors import HstatError, did_you_mean, listed
from hstat.models.encoding import dummy_columns
from hstat.presentation.results import Results
from hstat.reading.names import loose, matches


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


def labels_of(results: Results, given: Mapping[str, str] | None = None) -> Labels:
    """`given` is the config's `labels`, whose keys may differ from a name in case and spacing."""
    dataset, analysed, by_name = results.dataset, _analysed(results), {}
    for key, label in (given or {}).items():
        if len(found := matches(key, analysed) or matches(key, _others(results))) == 1:
            by_name[found[0]] = label
    logged = dataset.target if dataset.target_transform == "log" else None
    return Labels(by_name, dataset.units, logged)


def require_columns(results: Results, given: Iterable[str]) -> None:
    """A label may be for any column of the table, analysed or not."""
    analysed = _analysed(results)
    if unmatched := [key for key in given if len(matches(key, analysed)) != 1]:
        # A dataset's runs share its labels, and only some of the runs may analyse dummies.
        dummies = dummy_columns(results.processed(results.dataset.categorical))
        names = [*analysed, *_others(results), *(dummy.column for dummy in dummies)]
        require_names(unmatched, names)


def require_names(given: Iterable[str], names: Iterable[str]) -> None:
    """Each key of `labels` must mean one of the names."""
    known = dict.fromkeys(names)
    for key in given:
        if len(found := matches(key, known)) > 1:
            raise HstatError(f"{key!r} in `labels` fits {listed(found)}. Spell one exactly.")
        if not found:
            choice = f"The columns are {listed(known, 30)}."
            advice = did_you_mean(key, known, otherwise=choice, simplify=loose)
            raise HstatError(f"There is no column {key!r} (`labels`). {advice}")


def _analysed(results: Results) -> dict[str, None]:
    dataset = results.dataset
    return dict.fromkeys([*dataset.features, *results.features["feature"], dataset.target])


def _others(results: Results) -> dict[str, None]:
    notes = results.preparation
    dates = notes.loc[notes["decision"] == "derived from a date", "detail"]
    return dict.fromkeys([*notes["column"].dropna(), *dates, *results.dataset.feature_groups])
