# The words that the rules are written in.
#
# A rule names every file that its stage reads. Its outputs are marked `update`, so that a job that
# fails leaves the earlier ones. Later rules have priority, so a sweep finishes run by run.

import re
from functools import cache

from hstat.layout import DatasetFiles, ResultFiles, RunFiles
from hstat.pipeline import resources as estimate
from hstat.pipeline.imports import describe
from hstat.pipeline.publishing import settings_of

RESULTS = ResultFiles(session.study.results_dir)
DATASET = DatasetFiles(RESULTS.folder / "{dataset}")
RUN = RunFiles(DATASET.folder / "{model}")

PREPARED = [DATASET.processed, DATASET.record]
FITTED = [*PREPARED, RUN.model, RUN.encoding, RUN.training]
TABLES = [RUN.pairs, RUN.features, RUN.triples, RUN.metrics, RUN.record]
TABLES += [RUN.pairs_by_class, RUN.features_by_class]

# The settings that choose the model's output f.
OUTPUT = ("scale", "multiclass", "positive_class")

run_of = session.run_of


wildcard_constraints:
    dataset="|".join({re.escape(run.dataset): 0 for run in session.study.runs}),
    model="[^/]+",
    batch=r"\d+",
    batches=r"\d+",
    number=r"\d+",


def of_each_run(path):
    return [str(path).format(dataset=run.dataset, model=run.model) for run in session.study.runs]


def filled(paths, wildcards):
    """For input functions, whose paths Snakemake does not fill in."""
    return [str(path).format(**wildcards) for path in paths]


def stage(name):
    """The module of hstat.stages that does the work, with its code's hash and its libraries."""
    environment = ENVIRONMENT if session.invocation.uses_conda else None

    def described(wildcards):
        model_type = run_of(wildcards).model_type if wildcards.get("model") else None
        return describe(name, model_type, environment)

    return described


def settings(*keys, **derived):
    """The stage's keywords: config keys or wildcards between spaces, and derived values."""
    keys = " ".join(keys).split()

    def values(wildcards):
        given = {key: int(text) if text.isdecimal() else text for key, text in wildcards.items()}
        known = settings_of(run_of(wildcards)) | given if keys else {}
        return {key: known[key] for key in keys} | {k: f(wildcards) for k, f in derived.items()}

    return values


def stamp(rule_name):
    """An input that is newer than the rule's outputs if, by content, they are not current."""

    @cache
    def patterns():
        own = getattr(rules, rule_name)
        return own.params, str(own.log[0]), list(map(str, own.output))

    def path(wildcards):
        params, log, outputs = patterns()
        log = log.format(**wildcards)
        job = session.job(log, params.stage(wildcards), params.settings(wildcards))
        return session.stamp(job, (output.format(**wildcards) for output in outputs), log)

    return path


def launch(input, params, log, threads, conda_env):
    job = session.job(log[0], params.stage, params.settings)
    session.launch(job, list(input), threads, log[0], conda_env)


def cores(side_by_side=lambda run: 1):
    """The run's share of the cores, divided among the jobs that it has side by side."""
    return lambda wildcards: session.threads(run_of(wildcards), side_by_side(run_of(wildcards)))


def needs(copies, minutes):
    """For a cluster: memory for so many copies of the table and model, and minutes a megabyte."""
    return {
        "mem_mb": lambda wildcards, attempt: estimate.amount(
            800, copies, estimate.megabytes(run_of(wildcards)), attempt
        ),
        "runtime": lambda wildcards, attempt: estimate.amount(
            3, minutes, estimate.effort(run_of(wildcards)), attempt
        ),
        "slots": 1,
    }


def group_of(run):
    """On a cluster, all the stages of a small run are one job."""
    return "run" if estimate.is_small(run) else None


def small_runs(wildcards):
    return group_of(run_of(wildcards))
