"""What an export's repro_hstat.py does: run its settings afresh, and compare the numbers."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from copy import deepcopy
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from hstat.errors import HstatError
from hstat.layout import FORMAT_VERSION, RunFiles
from hstat.presentation import export, format_1

MATCH, MISMATCH, FAILED = 0, 1, 2

_REBUILT_NAME = "reproduced_{stamp}"
# Another processor sums in another order. That may swap tied ranks, so they are not compared.
_RELATIVE_TOLERANCE = 1e-6
_ROUNDING = 1e-9


def reproduce(
    folder: Path,
    settings: dict[str, Any],
    data_digest: str,
    made_with: str,
    format_version: int = 1,
) -> int:
    """Run an export's analysis afresh, and compare its numbers with the exported ones.

    An export's `repro_hstat.py` calls this, with the values that it was written with.

    Parameters
    ----------
    folder : The export.
    settings : A config for its one run, with paths that start from `folder`.
    data_digest : A hash of the analysed values.
    made_with : The version of hstat that wrote the export.
    format_version : The export's format. One that states none has format 1.

    Returns
    -------
    The script's exit status: 0 if the numbers match, 1 if they differ, 2 if the run failed.

    Examples
    --------
    In an export's folder: ``python repro_hstat.py --cores 2``.
    """
    parser = argparse.ArgumentParser(description="Rebuild this export, and compare the numbers.")
    parser.add_argument("--cores", type=int, default=os.cpu_count() or 1)
    cores = parser.parse_args().cores
    with (
        (folder / "repro_hstat.log").open("a", encoding="utf-8") as log,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):

        def tell(line: str) -> None:
            print(line, file=log, flush=True)
            # A console that cannot show a name must not stop the check.
            encoding = sys.stdout.encoding or "utf-8"
            print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)

        tell(f"{datetime.now():%F %T}: made with hstat {made_with}, running {version('hstat')}")
        tell("The analysis runs in a temporary folder, which its own messages call results/.")
        try:
            config = _config(folder, settings, format_version)
            files = _run_pipeline(config, Path(scratch), cores, tell)
        except HstatError as error:
            tell(str(error))
            files = None
        if files is None:
            tell("FAILED: the analysis did not run to its end, so nothing was compared.")
            return FAILED
        return _keep_and_compare(folder, files, data_digest, format_version, tell)


def _config(folder: Path, settings: dict[str, Any], format_version: int) -> dict[str, Any]:
    if format_version > FORMAT_VERSION:
        raise HstatError(f"This export has format {format_version}. Install a newer hstat.")
    config = {**deepcopy(settings), "results_dir": "results"}
    for entry in export.entries_with_paths(config):
        entry["path"] = str(folder.resolve() / entry["path"])
    return format_1.settings_of_today(config, folder) if format_version == 1 else config


def _run_pipeline(
    config: dict[str, Any], scratch: Path, cores: int, tell: Callable[[str], None]
) -> RunFiles | None:
    (scratch / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    with subprocess.Popen(
        [sys.executable, "-m", "hstat", "run", "config.yaml", "--cores", str(cores), "figures"],
        cwd=scratch,
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            tell(line.rstrip())
    (dataset,), (model,) = config["datasets"], config["models"]
    return None if process.returncode else RunFiles(scratch / "results" / dataset / model)


def _keep_and_compare(
    folder: Path,
    files: RunFiles,
    data_digest: str,
    format_version: int,
    tell: Callable[[str], None],
) -> int:
    stamp = export.unused_stamp(folder, _REBUILT_NAME)
    rebuilt = folder / _REBUILT_NAME.format(stamp=stamp)
    export.copy_outputs(files, rebuilt, stamp)
    tell(f"The rebuilt workbook, report and plots are in {rebuilt.name}")
    found = list(differences(folder, rebuilt, format_version))
    # Format 1 left the sign of zero to pandas.
    if data_digest not in (
        export.data_digest(files, signed_zeros=signed) for signed in (False, True)
    ):
        found.insert(0, f"{export.INPUTS}: the analysed values are not those that were exported")
    for line in found:
        tell(line)
    tell("MISMATCH: the numbers differ." if found else "MATCH: the numbers are the same.")
    return MISMATCH if found else MATCH


def differences(
    original: Path, rebuilt: Path, format_version: int = FORMAT_VERSION
) -> Iterator[str]:
    for name, keys in export.COMPARED_TABLES.items():
        if not (original / name).exists():
            yield f"{name}: missing from the export"
            continue
        old, new = (pd.read_parquet(side / name).set_index(keys) for side in (original, rebuilt))
        if format_version == 1:
            old, new = format_1.comparable(name, old, new)
        if set(old.index) != set(new.index):
            yield f"{name}: the rows differ ({len(old):,} exported, {len(new):,} rebuilt)"
        elif len(old):
            new = new.reindex(index=old.index, columns=old.columns)
            yield from (f"{name}: {line}" for line in _unequal_columns(old, new))


def _unequal_columns(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    for column in old.select_dtypes("floating"):
        before, after = old[column].to_numpy(float), new[column].to_numpy(float)
        noise = _ROUNDING * np.nanmax(np.abs(before), initial=0)
        apart = ~np.isclose(after, before, _RELATIVE_TOLERANCE, noise, equal_nan=True)
        if apart.any():
            at = apart.argmax()
            yield (
                f"{column} differs in {apart.sum():,} of {len(old):,} rows, first for "
                f"{old.index[at]!r}: {before[at]:.9g} exported, {after[at]:.9g} rebuilt"
            )
