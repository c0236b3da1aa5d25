# What the rules share.
#
# Each stage's settings, the stages before it and the files that it writes are listed in
# hstat/pipeline/stage_table.py. A rule's declared output is only a mark, because Snakemake deletes
# outputs before a job starts, and a job that fails must leave the earlier results as they were.

from hstat.pipeline import orders
from hstat.pipeline.resources import amount

RUN = ("{dataset}", "{model}")


wildcard_constraints:
    dataset="[^/]+",
    model="[^/]+",


def mark(jobs, scope=RUN):
    """`jobs` is a regular expression for the names of the rule's jobs."""
    return touch(orders.mark(session.results_dir, (*scope, "{job," + jobs + "}")))


def log_file(scope=RUN):
    return orders.log_file(session.results_dir, (*scope, "{job}")).as_posix()


def earlier_jobs(wildcards):
    return session.order(wildcards).waits_for


def share_of_cores(wildcards):
    return session.order(wildcards).threads


def small_runs(wildcards):
    """On a cluster, all the stages of a small run are one job."""
    return "run" if session.order(wildcards).grouped else None


def memory(copies):
    """The libraries, and so many copies of the table and the model."""
    return lambda wildcards, attempt: amount(
        800, copies, session.order(wildcards).megabytes, attempt
    )


def minutes(per_megabyte):
    """For a model of the default size; more trees take longer."""
    return lambda wildcards, attempt: amount(
        3, per_megabyte, session.order(wildcards).effort, attempt
    )
