"""Writing files so that a half-written one never carries the final name."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

PARTIAL_PREFIX = ".hstat-partial-"

_postponed: list[dict[Path, Path]] = []


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{os.getpid()}-{path.name}")
    try:
        yield partial
        if _postponed:
            _postponed[-1][path] = partial
        else:
            partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


@contextmanager
def postponed() -> Iterator[dict[Path, Path]]:
    """Leave the renaming to the caller, who gets each file's temporary path by its final one."""
    partials: dict[Path, Path] = {}
    _postponed.append(partials)
    try:
        yield partials
    except BaseException:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
        raise
    finally:
        _postponed.pop()


def write_table(table: pd.DataFrame, path: Path) -> None:
    with atomic(path) as partial:
        table.to_parquet(partial, index=False)


def write_text(text: str, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(content: Any, path: Path) -> None:
    write_text(json.dumps(content, ensure_ascii=False, indent=2) + "\n", path)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
