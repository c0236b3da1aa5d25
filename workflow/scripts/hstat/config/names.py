"""Datasets and models name folders, on every operating system and in a cluster's commands."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from hstat.layout import DatasetFiles, ResultFiles

# Windows forbids the first group; Snakemake cannot pass the second on to a cluster job.
_FORBIDDEN = re.compile(r"""[<>:"/\\|?*\x00-\x1f]|[{},$`']""")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST = 200  # bytes; file systems allow 255

_TAKEN = {"datasets": ResultFiles, "models": DatasetFiles}


def name_faults(section: str, names: Iterable[str]) -> Iterator[str]:
    taken = {file.casefold() for file in _TAKEN[section].names()}
    seen: dict[str, str] = {}
    for name in names:
        # macOS and Windows take names that differ only so for one folder.
        folder = unicodedata.normalize("NFC", name).casefold()
        reason = _why_unfit(name)
        if folder in taken:
            reason = "hstat writes a file or folder of that name there"
        elif folder in seen:
            reason = f"it would share its folder with {seen[folder]!r}"
        seen[folder] = name
        if reason:
            yield f"{name!r} in `{section}` cannot name a folder: {reason}. Rename it."


def _why_unfit(name: str) -> str | None:
    if found := _FORBIDDEN.search(name):
        return f"it holds {found[0]!r}"
    if name != name.strip(". "):
        return "it starts or ends with a dot or a space"
    if _DEVICES.fullmatch(name):
        return "Windows reserves that name"
    if len(name.encode()) > _LONGEST:
        return f"it is longer than {_LONGEST} bytes"
    return None
