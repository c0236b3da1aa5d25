"""The package is layered as the map in docs/engine.md says."""

import re
from pathlib import Path

import hstat

PACKAGE = Path(hstat.__file__).parent
LAYERS = [
    *("reading", "preparing", "models", "engine", "statistics", "config", "presentation"),
    *("starter", "stages", "pipeline", "api", "plot"),
]


def test_each_folder_imports_only_from_those_before_it():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    backwards = [
        (path.relative_to(PACKAGE).as_posix(), imported)
        for at, layer in enumerate(LAYERS)
        for path in (PACKAGE / layer).rglob("*.py")
        for imported in re.findall(
            r"^ *(?:from|import) hstat\.(\w+)", path.read_text("utf-8"), re.M
        )
        if imported in LAYERS[at + 1 :]
    ]
    assert backwards == []
