"""Which column is the target, which are features, and what the others are for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from hstat.errors import HstatError, listed
from hstat.preparing.choices import PreparingChoices
from hstat.preparing.dates import as_dates, date_part
from hstat.preparing.non_features import ReasonToLeaveOut, counts_rows, reason_to_leave_out
from hstat.preparing.target import as_target
from hstat.reading import Table
from hstat.reading.columns import Column
from hstat.reading.options import Name, Note

_MOST_ROWS = 50


@dataclass(frozen=True)
class Roles:
    """`categorical` names the columns, the target among them, whose values are labels."""

    target: Column
    weight: Column | None
    group: Column | None
    time: Column | None
    features: list[Column]
    left_out: list[Column]
    categorical: set[str]
    level_order: dict[str, list[Name]]
    feature_groups: dict[str, list[str]]


class _Finder:
    """Finds the columns that the config names, and notes where it spells them differently."""

    def __init__(self, table: Table, notes: list[Note]) -> None:
        self.table, self.notes = table, notes

    def one(self, name: Name, key: str) -> Column:
        column = self.table.find(name, key)
        if column.name != str(name):
            self.notes.append(Note("name matched", column.name, detail=str(name)))
        return column

    def optional(self, name: Name | None, key: str) -> Column | None:
        return None if name is None else self.one(name, key)

    def names(self, names: Iterable[Name], key: str) -> list[str]:
        return list(dict.fromkeys(self.one(name, key).name for name in names))


def assign_roles(table: Table, choices: PreparingChoices, notes: list[Note]) -> Roles:
    derived = _date_parts(_Finder(table, notes), choices)
    find = _Finder(replace(table, columns=table.columns | derived), notes)
    target = find.one(choices.target_column, "target_column")
    weight = find.optional(choices.weight_column, "weight_column")
    group = find.optional(choices.group_column, "group_column")
    time = find.optional(choices.time_column, "time_column")
    order = {find.one(name, "level_order").name: [*to] for name, to in choices.level_order.items()}
    declared = {*find.names(choices.categorical_cols, "categorical_cols"), *order}
    excluded = set(find.names(choices.exclude_cols, "exclude_cols"))
    _refuse_doubtful_rows(table, declared & excluded)
    excluded |= {table.find(name, "date_parts").name for name in choices.date_parts} - declared
    chosen = None
    if choices.feature_cols is not None:
        chosen = dict.fromkeys([*find.names(choices.feature_cols, "feature_cols"), *derived])
    _refuse_two_roles(target, weight, group, time, chosen or ())
    notes += [Note(role, c.name) for role, c in (("groups", group), ("time", time)) if c]

    features, left_out, doubts = {}, [], dict[str, str]()
    for name, column in find.table.columns.items():
        if column is target or column is weight:
            continue
        reason = None if name in declared or name in derived else reason_to_leave_out(column)
        if (column is group or column is time) and (name in excluded or name not in (chosen or ())):
            pass
        elif name in excluded or (chosen is not None and name not in chosen):
            notes.append(
                _as_asked(column, "excluded" if name in excluded else "not chosen", reason)
            )
        elif reason and chosen is None:
            notes.append(Note(reason.decision, name))
            doubts |= {name: reason.doubt} if reason.doubt else {}
        elif not choices.encode_categorical and (name in declared or _holds_labels(column)):
            notes.append(Note("not numeric", name))
        else:
            features[name] = column.as_labels() if name in declared else column
            continue
        left_out.append(column)
    ordered = [features[name] for name in chosen or features if name in features]
    if chosen is None:
        notes += [Note("counts the rows", c.name) for c in ordered if _numbers_from_one(c)]
    target = as_target(target, choices.task, declared=target.name in declared)
    used = [target, *filter(None, [weight]), *ordered]
    _refuse_faults([column for column in used if column.name not in declared], ordered, doubts)
    notes.extend(note for column in used for note in column.notes)
    categorical = {column.name for column in used if column.kind == "text"} | declared
    groups = _feature_groups(find, choices, features)
    return Roles(target, weight, group, time, ordered, left_out, categorical, order, groups)


def _as_asked(column: Column, asked: str, reason: ReasonToLeaveOut | None) -> Note:
    """A column that the config leaves out keeps the reason that it would have had."""
    if reason or column.fault:
        return Note(reason.decision if reason else "unreadable", column.name, detail=asked)
    return Note(asked, column.name)


def _holds_labels(column: Column) -> bool:
    return column.kind in ("text", "date") and not column.fault


def _numbers_from_one(column: Column) -> bool:
    values = column.values
    return column.kind == "number" and values.iloc[0] in (0, 1) and counts_rows(values.to_numpy())


def _date_parts(find: _Finder, choices: PreparingChoices) -> dict[str, Column]:
    derived: dict[str, Column] = {}
    for source, parts in choices.date_parts.items():
        column = find.one(source, "date_parts")
        names = {f"{column.name}_{part}": part for part in parts}
        if taken := [name for name in names if name in find.table.columns]:
            raise HstatError(
                f"`date_parts` would add {listed(taken)}, which the table has already."
            )
        try:
            dates = as_dates(column)
            derived |= {name: date_part(name, dates, part) for name, part in names.items()}
        except HstatError as fault:
            raise HstatError(f"Column {column.name!r} in `date_parts` {fault}") from None
        find.notes += [Note("derived from a date", name, detail=column.name) for name in names]
    return derived


def _feature_groups(
    find: _Finder, choices: PreparingChoices, features: dict[str, Column]
) -> dict[str, list[str]]:
    groups, grouped = {}, set[str]()
    for group, names in choices.feature_groups.items():
        groups[group] = members = find.names(names, "feature_groups")
        if unfit := [name for name in members if name not in features or name in grouped]:
            raise HstatError(
                f"{listed(unfit)} in `feature_groups` is no feature, or is in two groups. Remove "
                f"it from {group!r}, or check `feature_cols` and `exclude_cols`."
            )
        if group in find.table.columns and group not in members:
            raise HstatError(
                f"{group!r} in `feature_groups` also names a column. Rename the group."
            )
        grouped.update(members)
    return groups


def _refuse_two_roles(
    target: Column,
    weight: Column | None,
    group: Column | None,
    time: Column | None,
    chosen: Iterable[str],
) -> None:
    others = {"weight_column": weight, "group_column": group, "time_column": time}
    keys = [key for key, column in others.items() if column is target]
    if keys or target.name in chosen:
        key = keys[0] if keys else "feature_cols"
        raise HstatError(f"The target {target.name!r} is also in `{key}`. Remove it there.")
    if weight and weight.name in chosen:
        raise HstatError(f"{weight.name!r} cannot be in both `weight_column` and `feature_cols`.")


def _refuse_doubtful_rows(table: Table, settled: set[str]) -> None:
    rows = [row for row, doubt in table.doubts.items() if doubt.column not in settled]
    if rows:
        label = table.doubts[rows[0]].label
        looks = f"is labelled {label!r}" if label else "looks like a total or a statistic"
        others = f" So may {len(rows) - 1:,} more." if rows[1:] else ""
        raise HstatError(
            f"Row {rows[0]} {looks} and may sum up other rows, but its numbers do not prove it."
            f"{others} If so, set `skip_rows: {rows[:_MOST_ROWS]}`; for data, set `keep_rows` to "
            "the same."
        )


def _refuse_faults(columns: list[Column], features: list[Column], doubts: dict[str, str]) -> None:
    """Name several faults at once, so that one round of corrections is enough."""
    faults = {column.name: column.fault for column in columns if column.fault}
    faults |= {
        column.name: "holds dates or times. Derive features from it with `date_parts`, or list it "
        "in `categorical_cols`."
        for column in columns
        if column.kind == "date"
    }
    lines = [f"Column {name!r} {fault}" for name, fault in list(faults.items())[:5]]
    if len(faults) > 5:
        lines.append(f"Columns {listed(list(faults)[5:])} cannot be read either.")
    if any(column.name in faults for column in features):
        lines.append("To leave a column out, list it in `exclude_cols`.")
    lines += [
        f"Column {name!r} {doubt}. If it is no feature, list it in `exclude_cols`, or name it as "
        "`group_column` or `time_column` where it is one. To use it, list the features in "
        "`feature_cols`."
        for name, doubt in list(doubts.items())[:5]
    ]
    if lines:
        raise HstatError("\n".join(lines))
