# Partial dependence, and the variances that H is made of.


PAIRS_LISTED = RUN.folder / ".hstat" / "pairs_listed"


rule grid:
    """Choose each feature's grid, and the background rows."""
    input:
        needed_for_grid,
        stamp("grid"),
    output:
        update(RUN.grid),
        update(RUN.background),
    log:
        RUN.logs / "grid.log",
    priority: 2
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=3, minutes=0.01),
    params:
        stage=stage("grid"),
        settings=settings(
            "grid_points grid_percentiles grid_spacing pd_sample_size random_state group_dummies",
            follows_model=grid_follows_model,
        ),
    run:
        launch(input, params, log, threads, conda_env)


rule pd1d:
    """Each feature's partial dependence."""
    input:
        FITTED,
        RUN.grid,
        RUN.background,
        stamp("pd1d"),
    output:
        update(RUN.pd1d),
        update(RUN.grid_variances),
    log:
        RUN.logs / "pd1d.log",
    priority: 3
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=4, minutes=0.1),
    params:
        stage=stage("pd1d"),
        settings=settings(*OUTPUT, "pd_sample_size random_state curve_rows"),
    run:
        launch(input, params, log, threads, conda_env)


rule overall:
    """Overall, total and three-way H, and the list of pairs."""
    input:
        FITTED,
        stamp("overall"),
    output:
        update(RUN.feature_variances),
        update(RUN.triple_variances),
        update(RUN.pair_list),
        update(RUN.output),
    log:
        RUN.logs / "overall.log",
    priority: 3
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=6, minutes=0.5),
    params:
        stage=stage("overall"),
        settings=settings(
            *OUTPUT, "pd_sample_size random_state max_pair_features threeway_features curve_rows"
        ),
    run:
        launch(input, params, log, threads, conda_env)


checkpoint count_pairs:
    """With `pair_batches: per_pair`, the jobs are known only once the pairs are."""
    input:
        RUN.pair_list,
    output:
        touch(PAIRS_LISTED),
    localrule: True


rule pd2d:
    """One batch of pairs: their surfaces and variances."""
    input:
        FITTED,
        RUN.grid,
        RUN.background,
        RUN.pd1d,
        RUN.pair_list,
        stamp("pd2d"),
    output:
        update(RUN.surfaces("{batch}", "{batches}")),
        update(RUN.variances("{batch}", "{batches}")),
    log:
        RUN.logs / "pd2d-{batch}-of-{batches}.log",
    priority: 4
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores(batches_side_by_side)
    resources:
        **needs(copies=6, minutes=0.5),
    params:
        stage=stage("pd2d"),
        settings=settings(*OUTPUT, "batch batches estimator pd_sample_size random_state curve_rows"),
    run:
        launch(input, params, log, threads, conda_env)
