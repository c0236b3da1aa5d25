# Telling real interactions from noise, and the result tables.

DEPENDENCE = [DATASET.units, DATASET.dependence]


rule dependence:
    """Which rows are independent of each other."""
    input:
        PREPARED,
        DATASET.left_out,
        stamp("dependence"),
    output:
        update(DEPENDENCE),
    log:
        DATASET.logs / "dependence.log",
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=5, minutes=0.05),
    params:
        stage=stage("dependence"),
        settings=settings("dependence"),
    run:
        launch(input, params, log, threads, conda_env)


rule pair_test:
    """Which pairs the data confirm. The runs of a dataset share it where they can."""
    input:
        PREPARED,
        DEPENDENCE,
        model_of_variant,
        stamp("pair_test"),
    output:
        update(DATASET.pair_test("{variant}")),
        update(DATASET.pair_test_record("{variant}")),
    log:
        DATASET.logs / "pair_test-{variant}.log",
    wildcard_constraints:
        variant="[^/]+",
    priority: 2
    group:
        group_of_test
    conda:
        ENVIRONMENT
    threads: cores(lambda run: 2 if fits_on_one_core(run) else 1)
    resources:
        **needs(copies=5, minutes=0.05),
    params:
        stage=stage("pair_test"),
        settings=settings("variant"),
    run:
        launch(input, params, log, threads, conda_env)


rule null_model:
    """The additive model from which the null replicates draw their responses."""
    input:
        PREPARED,
        DATASET.units,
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
        DATASET.units,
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
            "kind number random_state pd_sample_size max_pair_features estimator", *OUTPUT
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
        each_batch(RUN.surfaces),
        [*PREPARED, DATASET.dependence],
        test_of_run,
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
        **needs(copies=3, minutes=0.02),
    params:
        stage=stage("aggregate"),
        settings=settings(
            "estimator rank_by feature_statistic null_replicates bootstrap_replicates",
            variant=variant_of_run,
            batches=batch_count,
            top_k_pairs=top_pairs_of_bootstrap,
        ),
    run:
        launch(input, params, log, threads, conda_env)
