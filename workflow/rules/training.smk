# The model.


def cores_of_fit(wildcards):
    """`gradient_boosting` grows one tree at a time, on one core."""
    return 1 if run_of(wildcards).model_type == "gradient_boosting" else cores()(wildcards)


rule train:
    """Split the rows, fit the model and score it."""
    input:
        PREPARED,
        stamp("train"),
    output:
        update(RUN.model),
        update(RUN.encoding),
        update(RUN.split),
        update(RUN.scores),
        update(RUN.permutation),
        update(RUN.training),
    log:
        RUN.logs / "train.log",
    priority: 1
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores_of_fit
    resources:
        **needs(copies=5, minutes=1),
    params:
        stage=stage("train"),
        settings=settings(
            "model_type",
            "model_settings",
            "random_state",
            "test_size",
            "stratify",
            "group_dummies",
        ),
    run:
        launch(input, params, log, threads, conda_env)
