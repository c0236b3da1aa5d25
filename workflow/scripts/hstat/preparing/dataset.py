"""Steps 1 and 2 of the recipe: from a table as read to the rows and features that are analysed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hstat import limits
from hstat.errors import HstatError
from hstat.preparing.choices import PreparingChoices
from hstat.preparing.decisions import preparation_table
from hstat.preparing.duplicates import first_copies
from hstat.preparing.features import kept_values, prepare_features
from hstat.preparing.leakage import leaks
from hstat.preparing.levels import in_order, merge_spellings
from hstat.preparing.missing_codes import missing_codes
from hstat.preparing.roles import Roles, assign_roles
from hstat.preparing.rows import usable_rows
from hstat.preparing.side_columns import dependence_columns, left_out_columns
from hstat.preparing.target import logarithm, prepare_target
from hstat.reading import Table
from hstat.reading.cells import as_written
from hstat.reading.options import Note
from hstat.records import DatasetRecord


@dataclass(frozen=True)
class Prepared:
    """`frame` holds the features, the target, and then any weights, groups and times.

    `left_out` and `rows` describe the same rows, in the same order.
    """

    frame: pd.DataFrame
    left_out: pd.DataFrame
    rows: pd.DataFrame
    preparation: pd.DataFrame
    record: DatasetRecord


def prepare(table: Table, choices: PreparingChoices) -> Prepared:
    try:
        return _prepare(table, choices, list(table.notes))
    except HstatError as error:
        raise type(error)(f"{table.path}: {error}") from None


def _prepare(table: Table, choices: PreparingChoices, notes: list[Note]) -> Prepared:
    roles = assign_roles(table, choices, notes)
    kept = usable_rows(roles, choices.missing, table.rows, notes)
    rows, name = table.rows[kept], roles.target.name
    features = prepare_features(roles, kept, notes)
    task, target = _target(roles, kept, choices.task, notes)
    left_out = left_out_columns(roles, kept)
    notes = leaks(features, left_out, target, task, notes)
    notes += missing_codes({**features, name: target})
    if choices.target_transform == "log":
        target = logarithm(name, target, task, rows)
        notes.append(Note("logarithm", name))
    columns = {**features, name: target}
    copies = first_copies(pd.DataFrame(columns, copy=False))
    if duplicates := int((copies != np.arange(len(rows))).sum()):
        notes.append(Note("duplicate rows", number=duplicates))
    if roles.weight:
        columns[roles.weight.name] = kept_values(roles.weight, kept)
        notes.append(Note("weights", roles.weight.name))
    for side, values in dependence_columns(roles, kept, rows).items():
        columns.setdefault(side, values)
    groups = {
        group: [member for member in members if member in features]
        for group, members in roles.feature_groups.items()
    }
    measured = [*roles.features, roles.target]
    record = DatasetRecord(
        path=str(table.path),
        task=task,
        target=name,
        target_transform=choices.target_transform,
        weight=roles.weight.name if roles.weight else None,
        group=roles.group.name if roles.group else None,
        time=roles.time.name if roles.time else None,
        features=list(features),
        categorical=[feature for feature in features if feature in roles.categorical],
        feature_groups={group: members for group, members in groups.items() if members},
        class_order=_class_order(roles, target),
        units={c.name: c.unit for c in measured if c.unit and c.name not in roles.categorical},
        duplicate_rows=duplicates,
        raw_rows=len(table.rows),
        rows=len(rows),
    )
    return Prepared(
        frame=pd.DataFrame(columns, copy=False),
        left_out=left_out,
        rows=pd.DataFrame({"row": rows, "first_copy": copies}),
        preparation=preparation_table(notes),
        record=record,
    )


def _target(roles: Roles, kept: np.ndarray, asked: str, notes: list[Note]) -> tuple[str, pd.Series]:
    column, values = roles.target, kept_values(roles.target, kept)
    if column.kind == "text" and values.nunique() <= limits.MAX_LEVELS:
        values = pd.Series(merge_spellings(column.name, values.astype("category").array, notes))
    task, values = prepare_target(
        column, values, asked, categorical=column.name in roles.categorical
    )
    classes = values.nunique() if task == "classification" else None
    notes.append(Note(task, column.name, classes, "auto" if asked == "auto" else "task"))
    return task, values


def _class_order(roles: Roles, target: pd.Series) -> list[str] | None:
    if (order := roles.level_order.get(roles.target.name)) is None:
        return None
    return in_order(roles.target.name, [*map(as_written, sorted(target.unique()))], order)
