# hstat: which features interact in a model, how strongly, and is it real.

from pathlib import Path

from snakemake.utils import min_version

from hstat.pipeline.session import Session

min_version("9.27")

HERE = Path(str(workflow.current_basedir))
ENVIRONMENT = HERE / "workflow" / "envs" / "hstat.yaml"

# Checks the config. The example stands in if none is given.
session = Session(workflow, config, HERE / "config" / "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/functions.smk"
include: "workflow/rules/preparation.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/effects.smk"
include: "workflow/rules/significance.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/reports.smk"


rule all:
    """The tables, the main figures, the workbooks and the reports."""
    input:
        RESULTS.index,
        of_each_run(RUN.workbook),
        for_snakemakes_report,


rule tables:
    """The parquet files only: the quick way to sweep."""
    input:
        RESULTS.summary,


rule figures:
    """Also the full set of figures for each feature and top pair."""
    input:
        rules.all.input,
        of_each_run(RUN.more_figure_list),


rule export:
    """A self-contained, timestamped copy of each run."""
    input:
        rules.figures.input,
        of_each_run(EXPORTED),


onsuccess:
    session.on_success()


onerror:
    session.on_error()
