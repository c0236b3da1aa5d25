# Telling real interactions from noise, and the result tables.

from hstat.statistics import variants

DEPENDENCE = [DATASET.units, DATASET.dependence]


def variant_of_run(wildcards):
    run = run_of(wildcards)
    scale, group_dummies = run.analysis["scale"], run.analysis["group_dummies"]
    return variants.variant_of(run.model, run.model_type, run.model_settings, scale, group_dummies)


def model_of_variant(wildcards):
    """The test of a model from a file reads the model, to see whether it has a log link."""
    if not wildcards.variant.startswith(variants.OF_MODEL):
        return []
    model = wildcards.variant.removeprefix(variants.OF_MODEL)
    paths = [RUN.model, RUN.encoding, RUN.training, RUN.output]
    return filled(paths, {"dataset": wildcards.dataset, "model": model})


def test_of_run(wildcards):
    variant = variant_of_run(wildcards)
    return filled([DATASET.pair_test(variant), DATASET.pair_test_record(variant)], wildcards)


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
    conda:
        ENVIRONMENT
    threads: cores()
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
