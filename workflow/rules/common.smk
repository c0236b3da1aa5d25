# What the rules share.
#
# Each stage's settings, the stages before it and the files that it writes are listed in
# hstat/pipeline/stage_table.py. A rule's declared output is only a mark, because Snakemake deletes
# outputs before a job starts, and a job that fails must leave the earlier results as they were.

from functools import cache

from hstat.pipeline import orders
from hstat.pipeline.resources import amount
from hstat.pipeline.result_files import RESULT_FILE, producer, report_items

RUN = ("{dataset}", "{model}")


wildcard_constraints:
    dataset="[^/]+",
    model="[^/]+",


def mark(jobs, scope=RUN):
    """`jobs` is a regular expression for the names of the rule's jobs."""
    return touch(orders.mark(session.results_dir, (*scope, "{job,%s}" % jobs)))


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


def batches_and_replicates(wildcards):
    if session.host.is_main_process and session.awaits_pair_count(wildcards):
        checkpoints.count_pairs.get(dataset=wildcards.dataset, model=wildcards.model)
        session.split_into_pairs(wildcards)
    return earlier_jobs(wildcards)


@cache
def tables_from_other_rules():
    rules = workflow.rules if session.host.is_module else []
    return [path for path in session.tables if any(one.is_producer(path) for one in rules)]


def await_tables():
    if tables_from_other_rules():
        checkpoints.tables_ready.get()


def target(name):
    def inputs(wildcards):
        await_tables()
        for_report = report_items(session.plan) if session.host.only_describes else []
        return [*session.target(name), *for_report]

    return inputs


def job_behind_file(wildcards):
    if not session.host.is_main_process:
        return []
    await_tables()
    session.host.forget_inputs_of(session.results_dir / wildcards.file)
    return session.request([producer(session.plan, wildcards.file)], is_all=False)
