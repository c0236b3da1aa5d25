# The seams to other workflows and to single files.


# As a module, the tables may be made by other rules. What is due is known only after those.
checkpoint tables_ready:
    input:
        lambda wildcards: tables_from_other_rules(),
    output:
        touch((session.results_dir / ".receipts" / "tables_ready").as_posix()),
    localrule: True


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
