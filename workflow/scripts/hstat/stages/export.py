"""Copy a run, with its inputs and a script that reproduces it, to a new folder in exports/."""

import logging
from typing import Any

from hstat.layout import RunFiles
from hstat.presentation.export import export_run


def run(files: RunFiles, threads: int, *, settings: dict[str, Any]) -> None:
    logging.getLogger(__name__).info("Exported to %s", export_run(files, settings))
