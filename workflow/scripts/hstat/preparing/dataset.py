"""Steps 1 and 2 of the recipe: from a table as read to the rows and features that are analysed."""

from dataclasses import dataclass

import pandas as pd

from hstat import limits
from hstat.errors import HstatError
from hstat.preparing.decisions import preparation_table
from hstat.preparing.features import kept_values, prepare_features
from hstat.preparing.leakage import near_copies
from hstat.preparing.levels import merge_spellings
from hstat.preparing.missing_codes import missing_codes
from hstat.preparing.roles import Choices, assign_roles
from hstat.preparing.rows import usable_rows
from hstat.preparing.target import prepare_target
from hstat.reading import Table
from hstat.reading.options import Note


@dataclass(frozen=True)
class Dataset:
    """`frame` holds the features, then the target, then the weights if any."""

    frame: pd.DataFrame
    preparation: pd.DataFrame
    task: str
    target: str
    weight: str | None
    features: list[str]
    categorical: list[str]


def prepare(table: Table, choices: Choices) -> Dataset:
    notes = list(table.notes)
    roles = assign_roles(table, choices, notes)
    name = roles.target.name
    try:
        kept = usable_rows(roles, choices.missing, table.rows, notes)
        features = prepare_features(roles, kept, notes)
        target = kept_values(roles.target, kept)
        if roles.target.kind == "text" and target.nunique() <= limits.MAX_LEVELS:
            target = pd.Series(merge_spellings(name, target.astype("category").array, notes))
        categorical = name in roles.categorical
        task, target = prepare_target(roles.target, target, choices.task, categorical=categorical)
    except HstatError as error:
        raise type(error)(f"{table.path}: {error}") from None
    classes = target.nunique() if task == "classification" else None
    notes.append(Note(task, name, classes, "auto" if choices.task == "auto" else "task"))
    notes += near_copies(features, target, task)
    columns = {**features, name: target}
    notes += missing_codes(columns)
    if roles.weight is not None:
        columns[roles.weight.name] = kept_values(roles.weight, kept)
        notes.append(Note("weights", roles.weight.name))
    return Dataset(
        frame=pd.DataFrame(columns, copy=False),
        preparation=preparation_table(notes),
        task=task,
        target=name,
        weight=None if roles.weight is None else roles.weight.name,
        features=list(features),
        categorical=[feature for feature in features if feature in roles.categorical],
    )
