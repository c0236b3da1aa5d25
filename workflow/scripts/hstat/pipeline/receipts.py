"""A receipt is a finished job's record. It is written last, and lies with the results."""

import json
from pathlib import Path
from typing import Any, TypedDict


class Receipt(TypedDict):
    token: str  # different each time that the job runs
    fingerprint: dict[str, Any]
    made_from: dict[str, str]  # the tokens of the jobs before it
    files: list[str]
    finished: str
    seconds: float
    threads: int
    versions: dict[str, str]
    findings: dict[str, Any]


def folder_of(results_dir: Path, key: tuple[str, ...]) -> Path:
    return results_dir.joinpath(*key[:-1])


def receipt_path(results_dir: Path, key: tuple[str, ...]) -> Path:
    return results_dir.joinpath(*key[:-1], ".receipts", f"{key[-1]}.json")


def read_record(path: Path) -> Any:
    """None for a record that is missing or damaged: its work is then done again."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def has_its_inputs(results_dir: Path, key: tuple[str, ...]) -> bool:
    """Whether a job is finished, and nothing that it was made from has been made again since."""
    receipt = read_record(receipt_path(results_dir, key))
    if receipt is None:
        return False
    waiting, checked = list(receipt["made_from"].items()), set()
    while waiting:
        name, token = link = waiting.pop()
        if link not in checked:
            checked.add(link)
            earlier = read_record(receipt_path(results_dir, tuple(name.split("/"))))
            if earlier is None or earlier["token"] != token:
                return False
            waiting += earlier["made_from"].items()
    return True


def signature(path: Path) -> list[int] | None:
    """Changes when the file is written."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def files_are_there(folder: Path, receipt: Receipt) -> bool:
    """An empty file, as a power cut can leave, counts as missing."""
    return all((signature(folder / name) or [0])[0] for name in receipt["files"])
