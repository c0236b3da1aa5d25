# hstat: which features interact in a model, how strongly, and is it real.

from pathlib import Path

from snakemake.utils import min_version

from hstat.pipeline.session import open_session

min_version("9.27")

HERE = Path(str(workflow.current_basedir))
ENVIRONMENT = HERE / "workflow" / "envs" / "hstat.yaml"

# Checks the config. The example stands in if none is given.
session = open_session(workflow, config, HERE / "config" / "config.yaml", ENVIRONMENT)


include: "workflow/rules/common.smk"
include: "workflow/rules/statistics.smk"
include: "workflow/rules/significance.smk"
include: "workflow/rules/presentation.smk"
include: "workflow/rules/files.smk"


rule all:
    """The tables, the main figures, the workbooks and the reports."""
    input:
        target("all"),


rule tables:
    """The parquet files only: the quick way to sweep."""
    input:
        target("tables"),


rule figures:
    """Also the full set of figures for each feature and top pair."""
    input:
        target("figures"),


rule export:
    """A self-contained, timestamped copy of each run."""
    input:
        target("export"),


onerror:
    session.summarise_despite_failures()
