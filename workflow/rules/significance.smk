# Telling real interactions from noise, and the result tables.


def replicate_inputs(wildcards):
    null_model = [RUN.null_model] * (wildcards.kind == "null")
    grid = [RUN.grid] * (run_of(wildcards).analysis["estimator"] == "grid")
    return filled(null_model + grid, wildcards)


def replicates(wildcards):
    analysis = run_of(wildcards).analysis
    paths = (
        RUN.replicate(kind, number)
        for kind in ("null", "bootstrap")
        for number in range(1, analysis[f"{kind}_replicates"] + 1)
    )
    return filled(paths, wildcards)


def top_pairs_of_bootstrap(wildcards):
    """Without the bootstrap, a new `top_k_pairs` changes no table."""
    run = run_of(wildcards)
    return run.report["top_k_pairs"] if run.analysis["bootstrap_replicates"] else None


rule null_model:
    """The additive model from which the null replicates draw their responses."""
    input:
        PREPARED,
        RUN.split,
        RUN.training,
        stamp("null_model"),
    output:
        update(RUN.null_model),
    log:
        RUN.logs / "null_model.log",
    priority: 2
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=5, minutes=1),
    params:
        stage=stage("null_model"),
        settings=settings("random_state"),
    run:
        launch(input, params, log, threads, conda_env)


rule replicate:
    """One refit. Its number seeds it, so asking for more computes only the new ones."""
    input:
        PREPARED,
        RUN.split,
        RUN.encoding,
        RUN.training,
        replicate_inputs,
        stamp("replicate"),
    output:
        update(RUN.replicate("{kind}", "{number}")),
    log:
        RUN.logs / "{kind}-{number}.log",
    wildcard_constraints:
        kind="null|bootstrap",
    priority: 2
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores(estimate.replicates)
    resources:
        **needs(copies=7, minutes=2),
    params:
        stage=stage("replicate"),
        settings=settings(
            *("kind", "number", "model_type", "model_settings", "random_state"),
            *(*OUTPUT, "pd_sample_size", "max_pair_features", "estimator"),
        ),
    run:
        launch(input, params, log, threads, conda_env)


rule aggregate:
    """H, ranks, p-values and cautions, from the variances."""
    input:
        [RUN.training, RUN.scores, RUN.permutation],
        [RUN.output, RUN.pair_list, RUN.feature_variances, RUN.triple_variances],
        RUN.grid_variances,
        each_batch(RUN.variances),
        replicates,
        stamp("aggregate"),
    output:
        update(TABLES),
    log:
        RUN.logs / "aggregate.log",
    priority: 5
    group:
        small_runs
    conda:
        ENVIRONMENT
    resources:
        **needs(copies=1, minutes=0.01),
    params:
        stage=stage("aggregate"),
        settings=settings(
            *(
                "estimator",
                "rank_by",
                "feature_statistic",
                "null_replicates",
                "bootstrap_replicates",
            ),
            batches=batch_count,
            top_k_pairs=top_pairs_of_bootstrap,
        ),
    run:
        launch(input, params, log, threads, conda_env)
