"""The code and the libraries that a stage uses, found without importing them."""

import hashlib
import re
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]

# Parsing every module would double the time of a rerun that has nothing to do.
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.+)|import ([\w.]+))", re.MULTILINE)
_DISTRIBUTIONS = {
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "yaml": ("pyyaml",),
    "docx": ("python-docx",),
    "PIL": ("pillow",),
}
_WITHOUT_EFFECT = {"filelock", "psutil", "threadpoolctl", "tqdm", *sys.stdlib_module_names}
_MODEL_LIBRARIES = {"catboost", "lightgbm", "skops", "xgboost"}


@dataclass(frozen=True)
class CodeInUse:
    code: str  # a hash
    libraries: frozenset[str]


@cache
def describe(stage: str, model_type: str | None, environment: Path | None) -> dict[str, Any]:
    """Under conda, the `environment` file stands for the libraries."""
    libraries = library_versions(stage, model_type)
    if environment:
        libraries = {environment.name: _hash(environment).hex()}
    return {"name": stage, "code": uses(stage).code, "libraries": libraries}


@cache
def uses(stage: str) -> CodeInUse:
    modules: set[Path] = set()
    libraries = {"pandas", "pyarrow"}
    queue = [PACKAGE / "stages" / f"{stage}.py"]
    while queue:
        module = queue.pop()
        if module not in modules:
            modules.add(module)
            own, foreign = _imports(module)
            queue += own
            libraries |= foreign
    data = {file for module in modules for file in _data_files(module.parent)}
    digest = hashlib.sha256(b"".join(sorted(map(_hash, modules | data))))
    if PACKAGE / "models" / "catalog.py" in modules:
        libraries.add("sklearn")  # imported by name
    return CodeInUse(digest.hexdigest(), frozenset(libraries - _WITHOUT_EFFECT - _MODEL_LIBRARIES))


@cache
def library_versions(stage: str, model_type: str | None) -> dict[str, str]:
    libraries = uses(stage).libraries
    if stage in ("candidate", "train"):  # whatever reads the model follows a new fit
        libraries |= _MODEL_LIBRARIES & ({model_type} if model_type != "file" else _MODEL_LIBRARIES)
    names = (name for library in libraries for name in _DISTRIBUTIONS.get(library, (library,)))
    return {name: version for name in sorted(names) if (version := _version(name))}


@cache
def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def _imports(module: Path) -> tuple[list[Path], set[str]]:
    own, foreign = [], set()
    for origin, names, plain in _IMPORT.findall(module.read_text(encoding="utf-8")):
        top, *parts = (origin or plain).split(".")
        if top != PACKAGE.name:
            foreign.add(top)
            continue
        base = PACKAGE.joinpath(*parts)
        # A name that is no module comes from the module or package that it is imported from.
        for name in re.findall(r"\w+", re.sub(r"#.*| as \w+", "", names)) or [""]:
            own.append(_source(base / name) or _source(base))
    return [path for path in own if path and path != PACKAGE / "__init__.py"], foreign - {""}


@cache
def _source(stem: Path) -> Path | None:
    candidates = (stem.with_name(f"{stem.name}.py"), stem / "__init__.py")
    return next((path for path in candidates if path.is_file()), None)


@cache
def _data_files(package: Path) -> list[Path]:
    """Templates and messages: the files in a package's folders that hold no code."""
    folders = (path for path in package.iterdir() if path.is_dir() and path.name[0] not in "._")
    return [
        file
        for folder in folders
        if not _source(folder)
        for file in folder.rglob("[!.]*")
        if file.is_file()
    ]


@cache
def _hash(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest()
