"""Which column is the target, which the weights, and which are features."""

from collections.abc import Sequence
from dataclasses import dataclass

from hstat.errors import HstatError, listed
from hstat.preparing.non_features import counts_rows, reason_to_leave_out
from hstat.preparing.target import without_placeholders
from hstat.reading import Table
from hstat.reading.columns import Column
from hstat.reading.options import Name, Note


@dataclass(frozen=True)
class Choices:
    """The config's keys for preparing."""

    target_column: Name
    feature_cols: Sequence[Name] | None = None
    exclude_cols: Sequence[Name] = ()
    categorical_cols: Sequence[Name] = ()
    weight_column: Name | None = None
    task: str = "auto"
    encode_categorical: bool = True
    missing: str = "auto"


@dataclass(frozen=True)
class Roles:
    """`categorical` names the columns, the target among them, whose values are labels."""

    target: Column
    weight: Column | None
    features: list[Column]
    categorical: set[str]


def assign_roles(table: Table, choices: Choices, notes: list[Note]) -> Roles:
    def find(names: Sequence[Name], key: str) -> dict[str, Column]:
        found = [(name, table.find(name, key)) for name in names]
        notes.extend(
            Note("name matched", column.name, detail=str(name))
            for name, column in found
            if column.name != str(name)
        )
        return {column.name: column for _, column in found}

    (target,) = find([choices.target_column], "target_column").values()
    weights = find(
        [] if choices.weight_column is None else [choices.weight_column], "weight_column"
    )
    excluded = find(choices.exclude_cols, "exclude_cols")
    declared = find(choices.categorical_cols, "categorical_cols")
    chosen = None if choices.feature_cols is None else find(choices.feature_cols, "feature_cols")
    for key, columns in (("weight_column", weights), ("feature_cols", chosen or {})):
        if target.name in columns:
            raise HstatError(
                f"{table.path}: The target {target.name!r} is also in `{key}`. Remove it there."
            )
    if both := [name for name in weights if name in (chosen or {})]:
        raise HstatError(
            f"{table.path}: {listed(both)} cannot be in both `weight_column` and `feature_cols`."
        )

    _refuse_doubtful_totals(table, declared)
    if target.kind == "text" and not target.fault and target.name not in declared:
        target = without_placeholders(target, table.path)

    features = {}
    for name, column in table.columns.items():
        if name == target.name or name in weights:
            continue
        reason: str | None
        if name in excluded:
            reason = "excluded"
        elif chosen is not None:
            reason = None if name in chosen else "not chosen"
        else:
            reason = None if name in declared else reason_to_leave_out(column)
            if not reason and column.kind == "number" and counts_rows(column.values.to_numpy()):
                notes.append(Note("counts the rows", name))
        is_label = name in declared or (column.kind in ("text", "date") and not column.fault)
        if reason is None and is_label and not choices.encode_categorical:
            reason = "not numeric"
        if reason:
            notes.append(Note(reason, name))
        else:
            features[name] = column
    ordered = [features[name] for name in chosen or features if name in features]
    used = [target, *weights.values(), *ordered]
    _refuse_faults(table, [column for column in used if column.name not in declared], ordered)
    notes.extend(note for column in used for note in column.notes)
    categorical = {column.name for column in used if column.kind == "text"} | set(declared)
    return Roles(target, next(iter(weights.values()), None), ordered, categorical)


def _refuse_doubtful_totals(table: Table, declared: dict[str, Column]) -> None:
    for name, column in table.columns.items():
        if column.doubtful_total and name not in declared:
            label = column.values[table.rows == column.doubtful_total].iloc[0]
            raise HstatError(
                f"{table.path}: Row {column.doubtful_total} is labelled {label!r}, but its numbers "
                "are no sum or mean of other rows. If such rows are totals, remove them from the "
                f"file. If they are data, list {name!r} in `categorical_cols`, and also in "
                "`exclude_cols` if it is no feature."
            )


def _refuse_faults(table: Table, columns: list[Column], features: list[Column]) -> None:
    """Name several faults at once, so that one round of corrections is enough."""
    faults = {column.name: column.fault for column in columns if column.fault}
    faults |= {
        column.name: "holds dates or times. Derive a number from it, such as the month, or list it "
        "in `categorical_cols`."
        for column in columns
        if column.kind == "date"
    }
    if not faults:
        return
    lines = [f"Column {name!r} {fault}" for name, fault in list(faults.items())[:5]]
    if len(faults) > 5:
        lines.append(f"Columns {listed(list(faults)[5:])} cannot be read either.")
    if any(column.name in faults for column in features):
        lines.append("To leave a column out, list it in `exclude_cols`.")
    raise HstatError(f"{table.path}: " + "\n".join(lines))
