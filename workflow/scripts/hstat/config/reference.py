"""docs/config.md, from the config model: `python -m hstat.config.reference > docs/config.md`."""

import json
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from hstat import limits
from hstat.config.schema import (
    RECIPES,
    AnalysisConfig,
    Config,
    DatasetConfig,
    ModelConfig,
    ReportConfig,
    Section,
)
from hstat.models.catalog import DEFAULT_TREES, TRAINABLE

_OPENING = """\
# The config

<!-- Generated: python -m hstat.config.reference > docs/config.md -->

A config is a YAML file. `hstat init table.csv --target y` writes one for a table. The smallest is:

```yaml
datasets:
  reactor:
    path: data/reactor.csv
    target_column: yield
```

A *run* is one dataset with one model. Relative paths start from the working directory. The whole
config is checked before any job starts, and an unknown key is an error.

`no`, `007` and `2020-01` stay text where a name is expected, `1e-3` is a number, a single name may
stand for a list of one, and a key that is set twice is an error. Save the file as UTF-8, and put a
Windows path in single quotes or none.
"""
_PRECEDENCE = """\
## Which setting wins

A model's `analysis` overrides its dataset's, which overrides the top level's. A `recipe` counts as
the keys in the table below, typed at that level. So it replaces what a more general level has set,
and yields to the keys beside it.

```yaml
analysis: {rank_by: H2}
models:
  forest: {}                                          # standard, ranked by H2
  original: {analysis: {recipe: classic}}             # classic to the letter
  mixed: {analysis: {recipe: classic, stratify: true}}
```
"""
_NAMES = """\
Datasets and models name folders. So a name holds none of `` < > : " / \\ | ? * { } , $ ` ' ``,
differs from the others by more than letter case, and is not that of a result file.
"""
_SECTIONS: dict[str, type[Section]] = {
    "The top level": Config,
    "`datasets.NAME`": DatasetConfig,
    "`models.NAME`": ModelConfig,
    "`analysis`": AnalysisConfig,
    "`report`": ReportConfig,
}


def reference() -> str:
    sections = [_section(title, section) for title, section in _SECTIONS.items()]
    return "\n".join([_OPENING, *sections, _PRECEDENCE, _recipes(), _limits()])


def _section(title: str, section: type[Section]) -> str:
    rows = [
        [f"`{key}`", _default(field), _meaning(field)]
        for key, field in section.model_fields.items()
    ]
    if section is ModelConfig:
        rows[1:1] = _estimator_rows()
    text = "" if section is Config else " ".join(str(section.__doc__).split()) + "\n\n"
    return f"## {title}\n\n{text}{_table(['Key', 'Default', 'Meaning'], rows)}"


def _estimator_rows() -> list[list[str]]:
    forest, boosting = TRAINABLE["random_forest"], TRAINABLE["gradient_boosting"]
    depth = (
        f"{boosting.default_depth} by default for `gradient_boosting`. "
        f"0 or `null` is no limit, except for `gradient_boosting`, where it is {boosting.no_depth}."
    )
    return [
        ["`n_estimators`", f"`{DEFAULT_TREES}`", "The trees, whatever the library calls them."],
        ["`max_depth`", f"`{forest.default_depth}`", depth],
        [
            "`library_defaults`",
            "`false`",
            "Pass the settings and weights to the library [untouched](models.md#settings).",
        ],
    ]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default and isinstance(field.default, dict):
        return "one `auto`"
    if isinstance(field.default, Section):
        return ""
    text = json.dumps(field.default).replace('"', "").replace(".0", "")
    return f"`{text}`"


def _meaning(field: FieldInfo) -> str:
    text = " ".join(str(field.description).split())
    choices = " or ".join(f"`{choice}`" for choice in _choices(field.annotation))
    choices = choices.replace(" or ", ", ", choices.count(" or ") - 1)
    return f"{choices}. {text}" if " or " in choices else text


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _recipes() -> str:
    rows = [
        [f"`{key}`", *(f"`{json.dumps(keys[key]).strip(chr(34))}`" for keys in RECIPES.values())]
        for key in RECIPES["standard"]
    ]
    return _table(["Key", *(f"`{name}`" for name in RECIPES)], rows)


def _limits() -> str:
    rows = [
        ["Runs in a config", limits.MAX_RUNS],
        ["Replicates of each kind in a run", limits.MAX_REPLICATES],
        ["Replicates in a config", limits.MAX_SWEEP_REPLICATES],
        ["`grid_points`", limits.MAX_GRID_POINTS],
        ["`pair_batches`", limits.MAX_PAIR_BATCHES],
        ["`pair_batches` of all runs together", limits.MAX_SWEEP_PAIR_BATCHES],
        ["Bytes of a config file", limits.MAX_CONFIG_BYTES],
        ["Its values, with every YAML alias written out", limits.MAX_CONFIG_VALUES],
        ["Its levels of nesting", limits.MAX_CONFIG_DEPTH],
        ["`cv_folds`", limits.MAX_FOLDS],
        ["`threeway_features`", limits.MAX_THREEWAY_FEATURES],
    ]
    table = _table(["", "At most"], [[str(what), f"{most:,}"] for what, most in rows])
    return f"## Limits\n\n{table}\n{_NAMES}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    print(reference(), end="")
