"""Starts a worker under any Python. It loads this copy of hstat, and none of the packages that lie
beside it: those would hide a conda environment's own."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).parents[1]
    spec = importlib.util.spec_from_file_location(package.name, package / "__init__.py")
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module("hstat.pipeline.worker").serve()
