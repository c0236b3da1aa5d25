"""The `hstat` command. Each subcommand imports what it needs, so that `--help` is quick."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from hstat.errors import HstatError

_READING_KEYS = (
    "sheet",
    "encoding",
    "separator",
    "decimal",
    "header_row",
    "column_names",
    "missing_values",
)
_RUN_HELP = """targets:
  all      the tables, the main figures, the workbooks and the reports (the default)
  tables   the parquet files only: the quick way to sweep
  figures  also the full set of figures for each feature and top pair
  export   a self-contained, timestamped copy of each run

Other options go to Snakemake, such as --cores N (all by default), --dry-run, --verbose,
--config results_dir=FOLDER, and --profile slurm."""


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments, others = parser.parse_known_args(argv)
    try:
        if arguments.command is _run:
            _run(arguments, others)
        elif others:
            parser.error(f"unrecognized arguments: {' '.join(others)}")
        else:
            arguments.command(arguments)
    except (HstatError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def workflow_folder() -> Path:
    """Where the Snakefile is: beside the package once installed, and above it in a checkout."""
    package = Path(__file__).resolve().parent
    is_checkout = package.parent.parts[-2:] == ("workflow", "scripts")
    return package.parents[2] if is_checkout else package.with_name("hstat_workflow")


def _run(arguments: argparse.Namespace, others: list[str]) -> None:
    from hstat.config import read_config

    read_config(arguments.config)  # Snakemake reads it first, and does not say where a fault is
    folder = workflow_folder()
    options = ["--configfile", str(arguments.config), "--snakefile", str(folder / "Snakefile")]
    options += ["--workflow-profile", str(folder / "profiles" / "default")]
    if profile := arguments.profile:
        shipped = folder / "profiles" / profile
        is_shipped = shipped.is_dir() and not Path(profile).exists()
        options += ["--profile", str(shipped) if is_shipped else profile]
    sets_jobs = profile or any(re.match("-j|-e|--jobs|--executor", option) for option in others)
    if arguments.cores or not sets_jobs:
        options += ["--cores", arguments.cores or "all"]

    from snakemake.cli import main as snakemake

    snakemake([*options, *others])


def _init(arguments: argparse.Namespace) -> None:
    from hstat.starter import write_config

    reading = {key: getattr(arguments, key) for key in _READING_KEYS}
    table, target, task = arguments.table, arguments.target, arguments.task
    print(write_config(table, target, arguments.output, task=task, **reading))


def _audit(arguments: argparse.Namespace) -> None:
    from hstat import storage
    from hstat.layout import RunFiles
    from hstat.pipeline.job_records import JobRecords
    from hstat.stages import audit

    pair = {"feature_1": arguments.feature_1, "feature_2": arguments.feature_2}
    path = arguments.output or Path(f"audit_{_file_stem(*pair.values())}.parquet")
    if path.suffix != ".parquet":
        raise HstatError(f"The audit is a parquet file, so --output must end in .parquet: {path}")
    run = arguments.run.resolve()
    records = JobRecords(run.parent.parent)
    made = (records.get(job) for job in records.jobs_in("/".join(run.parts[-2:])))
    if any(record and records.newer_input(record) for record in made):
        raise HstatError(
            f"The model or the data in {arguments.run} are newer than its tables. "
            "Finish the run with `hstat run` first."
        )
    with storage.postponed() as partials:
        statistics = audit.run(RunFiles(arguments.run), os.cpu_count() or 1, **pair, path=path)
        if path.exists() and (old := storage.sha256_of(path)) != storage.sha256_of(partials[path]):
            print(f"{path} is kept as {path.replace(path.with_stem(f'{path.stem}.{old[:8]}'))}.")
    partials[path].replace(path)
    for name, value in statistics.items():
        print(f"{name:<13}{value:.10g}")
    print(f"The PD values at each row are in {path}.")


def _file_stem(*names: str) -> str:
    return "_".join(re.sub(r"\W+", "_", name)[:35] for name in names)


def _sheet(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hstat",
        description="Which features interact in a model, how strongly, and is it real.",
    )
    parser.add_argument("--version", action="version", version=f"hstat {metadata.version('hstat')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_init(commands.add_parser("init", help="write a commented config for a table"))
    _add_run(commands.add_parser("run", help="run what a config describes", allow_abbrev=False))
    _add_audit(commands.add_parser("audit", help="write the PD values behind one pair's H"))
    return parser


def _add_init(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_init)
    add = parser.add_argument
    add("table", type=Path, help="CSV, TSV, TXT, xlsx, xls, ods or parquet")
    add("--target", required=True, help="the column to predict")
    add("-o", "--output", type=Path, default=Path("config.yaml"), help="default: config.yaml")
    add("--task", choices=("auto", "regression", "classification"), default="auto")
    add = parser.add_argument_group("for files that need them").add_argument
    add("--sheet", type=_sheet, help="a name, or a position from 1")
    add("--encoding", help="such as gbk")
    add("--separator", help="one character, tab or whitespace")
    add("--decimal", choices=(".", ","), metavar="MARK", help=". or ,")
    add("--header-row", type=int, metavar="N", help="from 1; 0 if there is no header")
    add("--column-names", nargs="+", metavar="NAME", help="for a file without a header")
    add("--missing-values", nargs="+", metavar="MARKER", help="such as -200")


def _add_run(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_run)
    parser.usage = "hstat run CONFIG [--cores N] [TARGET] [Snakemake's options]"
    parser.epilog, parser.formatter_class = _RUN_HELP, argparse.RawDescriptionHelpFormatter
    parser.add_argument("config", type=Path, metavar="CONFIG", help="a YAML file")
    # Declared, so that their values are not taken for the config when they come first.
    parser.add_argument("-c", "--cores", help=argparse.SUPPRESS)
    parser.add_argument("--profile", help=argparse.SUPPRESS)


def _add_audit(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_audit)
    parser.add_argument("run", type=Path, help="a run's folder, results/DATASET/MODEL")
    parser.add_argument("feature_1")
    parser.add_argument("feature_2")
    parser.add_argument("-o", "--output", type=Path, help="default: audit_A_B.parquet")
