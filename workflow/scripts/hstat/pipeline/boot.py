"""Runs one job under a conda environment's Python: `python boot.py FOLDER_WITH_HSTAT'S_METADATA`.

It loads this copy of hstat, and none of the packages beside it, which would hide the
environment's. The job comes on the standard input, and its outcome goes to the standard output.
"""

import importlib.util
import json
import sys
from importlib import metadata
from pathlib import Path
from typing import Any


class _OwnMetadata(metadata.MetadataPathFinder):
    """The reports state hstat's version."""

    @classmethod
    def find_spec(cls, *_: Any) -> None:
        return None

    @classmethod
    def find_distributions(cls, context: Any = None) -> Any:
        folders = sys.argv[1:] if context and context.name == "hstat" else []
        return metadata.MetadataPathFinder().find_distributions(
            cls.Context(name="hstat", path=folders)
        )


if __name__ == "__main__":
    sys.meta_path.append(_OwnMetadata())
    spec = importlib.util.spec_from_file_location(
        "hstat", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules["hstat"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["hstat"])
    execution = importlib.import_module("hstat.pipeline.execution")
    execution.start_worker()
    print(json.dumps(execution.execute(**json.load(sys.stdin))))
