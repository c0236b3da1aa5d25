"""A self-contained copy of a run, which appears whole and replaces nothing."""

import hashlib
import re
import shutil
import tempfile
from copy import deepcopy
from datetime import datetime, timedelta
from importlib import metadata, resources
from pathlib import Path
from pprint import pformat
from string import Template
from typing import Any
from urllib.parse import quote

import pandas as pd

from hstat.errors import HstatError
from hstat.layout import FORMAT_VERSION, RunFiles
from hstat.presentation.results import Results
from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.word import write_paper
from hstat.storage import PARTIAL_PREFIX, sha256_of

FOLDER_NAME = "HStat-Friedman H 交互强度分析结果_{stamp}"
WORKBOOK_NAME = "HStat-Friedman_H_交互强度_results_{stamp}.xlsx"
INPUTS = "repro_inputs"
# The tables that a reproduction must match, and the columns that identify their rows.
COMPARED_TABLES = {
    "pairs.parquet": ["feature_1", "feature_2"],
    "features.parquet": ["feature"],
    "triples.parquet": ["feature_1", "feature_2", "feature_3"],
    "metrics.parquet": ["metric"],
    "pd1d.parquet": ["feature", "point", "output"],
    "pairs_by_class.parquet": ["class", "feature_1", "feature_2"],
    "features_by_class.parquet": ["class", "feature"],
}


def export_run(files: RunFiles, settings: dict[str, Any]) -> Path:
    report = settings["report"]
    run = DescribedRun(Results(files), settings, report["top_k_pairs"], report["language"])
    files.exports.mkdir(exist_ok=True)
    stamp = unused_stamp(files.exports, FOLDER_NAME)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=files.exports) as scratch:
        # A folder inside it has ordinary permissions, where the scratch folder is private.
        partial = Path(scratch, "export")
        copy_outputs(files, partial, stamp)
        write_paper(run, partial / "paper.docx")
        portable = _copy_inputs(files, settings, partial)
        script = _script(portable, data_digest(files))
        (partial / "repro_hstat.py").write_text(script, encoding="utf-8")
        return partial.rename(files.exports / FOLDER_NAME.format(stamp=stamp))


def unused_stamp(parent: Path, name: str) -> str:
    moment = datetime.now()
    while (parent / name.format(stamp=f"{moment:%Y%m%d_%H%M%S}")).exists():
        moment += timedelta(seconds=1)
    return f"{moment:%Y%m%d_%H%M%S}"


def copy_outputs(files: RunFiles, folder: Path, stamp: str) -> None:
    """Only the figures that the lists name are current, whatever else is in plots/."""
    figures = pd.concat(map(pd.read_parquet, [files.figure_list, files.more_figure_list]))
    names = {*COMPARED_TABLES, *figures["file"], *figures["data"]} - {""}
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files.folder / name, folder / name)
    workbook = WORKBOOK_NAME.format(stamp=stamp)
    shutil.copyfile(files.workbook, folder / workbook)
    page = _standing_alone(files.report.read_text(encoding="utf-8"), workbook)
    (folder / files.report.name).write_text(page, encoding="utf-8")
    captions = figures.loc[figures["file"] != "", ["file", "caption"]]
    lines = (f"{file}\n{caption}\n" for file, caption in captions.itertuples(index=False))
    (folder / "plots" / "captions.txt").write_text("\n".join(lines), encoding="utf-8")


def _standing_alone(report: str, workbook: str) -> str:
    """The report without its link to the other runs, and with the workbook under its new name."""
    report = re.sub(r'<a id="index-link".*?</a>', "", report, count=1)
    return re.sub(r'(?<=<a id="workbook-link" href=")[^"]*', quote(workbook), report, count=1)


def data_digest(files: RunFiles, *, signed_zeros: bool = False) -> str:
    """A hash of the analysed values, which line ends and the like do not change.

    Versions of pandas differ on whether -0.0 is 0.0, so it is given the numbers' bits.
    """
    table = pd.read_parquet(files.dataset.processed)
    for name, column in table.select_dtypes("float64").items():
        table[name] = (column if signed_zeros else column + 0.0).to_numpy().view("uint64")
    rows = pd.util.hash_pandas_object(table, index=False)
    return hashlib.sha256(rows.to_numpy("<u8").tobytes()).hexdigest()


def entries_with_paths(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """The dataset, and then the model if it is a file."""
    models = [model for model in settings["models"].values() if model["model_type"] == "file"]
    return [*settings["datasets"].values(), *models]


def _copy_inputs(files: RunFiles, settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Returns the settings with the copies' relative paths."""
    portable = deepcopy(settings)
    (folder / INPUTS).mkdir()
    for entry in entries_with_paths(portable):
        source = Path(entry["path"])
        taken = (folder / INPUTS / source.name).exists()
        entry["path"] = f"{INPUTS}/{'model_' * taken}{source.name}"
        try:
            shutil.copyfile(source, folder / entry["path"])
        except FileNotFoundError:
            raise HstatError(f"{source} is gone, and the export needs it. Put it back.") from None
    dataset = Results(files).dataset
    if sha256_of(folder / entries_with_paths(portable)[0]["path"]) != dataset.sha256:
        raise HstatError(
            f"{dataset.path} has changed since it was analysed. Run the command again."
        )
    return portable


def _script(settings: dict[str, Any], digest: str) -> str:
    source = resources.files("hstat.presentation").joinpath("templates", "repro_hstat.py.txt")
    # Python's own quoting keeps any name a string.
    literal = pformat(settings, width=88, sort_dicts=False)
    return Template(source.read_text(encoding="utf-8")).substitute(
        imports="from math import inf, nan\n" if re.search(r"\b(inf|nan)\b", literal) else "",
        settings=literal,
        digest=digest,
        format_version=FORMAT_VERSION,
        version=metadata.version("hstat"),
    )
