# From a table to its H statistics. Later stages have priority, so a sweep finishes run by run.


# Read the table, choose the features and drop incomplete rows. The other rules build on this one.
rule preprocess:
    input:
        earlier_jobs,
    output:
        mark("preprocess", scope=RUN[:1]),
    log:
        log_file(scope=RUN[:1]),
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: share_of_cores
    resources:
        mem_mb=memory(copies=8),
        runtime=minutes(per_megabyte=0.02),
    run:
        session.launch(wildcards, threads, conda_env)


# Split the rows, fit the model and score it.
use rule preprocess as train with:
    output:
        mark("train"),
    log:
        log_file(),
    priority: 1
    resources:
        mem_mb=memory(copies=5),
        runtime=minutes(per_megabyte=1),


# Choose each feature's grid, and the background rows.
use rule train as grid with:
    output:
        mark("grid"),
    priority: 2
    resources:
        mem_mb=memory(copies=3),
        runtime=minutes(per_megabyte=0.01),


# Each feature's partial dependence.
use rule train as pd1d with:
    output:
        mark("pd1d"),
    priority: 3
    resources:
        mem_mb=memory(copies=4),
        runtime=minutes(per_megabyte=0.1),


# Overall, total and three-way H, and the list of pairs.
use rule train as overall with:
    output:
        mark("overall"),
    priority: 3
    resources:
        mem_mb=memory(copies=6),
        runtime=minutes(per_megabyte=0.5),


# With `pair_batches: per_pair`, the jobs are known only once the pairs are.
checkpoint count_pairs:
    input:
        lambda wildcards: orders.mark(session.results_dir, (*wildcards, "overall")),
    output:
        touch(orders.mark(session.results_dir, (*RUN, "count_pairs"))),
    localrule: True


# One batch of pairs: their surfaces and variances.
use rule train as pd2d with:
    output:
        mark(r"pd2d-\d+-of-\d+"),
    priority: 4
    resources:
        mem_mb=memory(copies=6),
        runtime=minutes(per_megabyte=0.5),


# H, ranks, p-values and cautions, from the variances.
use rule train as aggregate with:
    input:
        batches_and_replicates,
    output:
        mark("aggregate"),
    priority: 5
    resources:
        mem_mb=memory(copies=1),
        runtime=minutes(per_megabyte=0.01),
