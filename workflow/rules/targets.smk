# From what is asked for to the jobs that are due.

from tempfile import TemporaryDirectory

from hstat.pipeline.result_files import RESULT_FILE, producer, report_items


def target(name):
    def inputs(wildcards):
        if session.host.writes_report:
            session.captions = TemporaryDirectory()
            return list(report_items(session.plan, session.captions))
        return session.target(name)

    return inputs


def job_behind_file(wildcards):
    if not session.host.is_main_process:
        return []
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
