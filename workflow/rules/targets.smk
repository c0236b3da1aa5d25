# From what is asked for to the jobs that are due.

from functools import cache
from tempfile import TemporaryDirectory

from hstat.pipeline.result_files import RESULT_FILE, producer, report_items


@cache
def tables_from_other_rules():
    rules = workflow.rules if session.host.is_module else []
    return [path for path in session.tables if any(one.is_producer(path) for one in rules)]


# As a module, the tables may be made by other rules. What is due is known only after those.
checkpoint tables_ready:
    input:
        lambda wildcards: tables_from_other_rules(),
    output:
        touch((session.results_dir / ".receipts" / "tables_ready").as_posix()),
    localrule: True


def await_tables():
    if tables_from_other_rules():
        checkpoints.tables_ready.get()


def target(name):
    def inputs(wildcards):
        await_tables()
        if session.host.writes_report:
            session.captions = TemporaryDirectory()
            return list(report_items(session.plan, session.captions))
        return session.target(name)

    return inputs


def job_behind_file(wildcards):
    if not session.host.is_main_process:
        return []
    await_tables()
    session.host.forget_inputs_of(session.results_dir / wildcards.file)
    return session.request([producer(session.plan, wildcards.file)], is_all=False)


# Lets a result be named as a target, or as an input of another workflow's rule. Since this rule
# runs nothing, Snakemake does not delete its output beforehand.
rule result_file:
    input:
        job_behind_file,
    output:
        (session.results_dir / "{file}").as_posix(),
    wildcard_constraints:
        file=RESULT_FILE,
    localrule: True
