# The model.

# The settings that decide which rows train, which test, and their folds.
PARTITION = "random_state test_size stratify split_by_unit cv_folds group_dummies"


rule candidate:
    """Cross-validate one of the models that `auto` chooses from."""
    input:
        PREPARED,
        units_of,
        stamp("candidate"),
    output:
        update(RUN.candidate("{name}")),
    log:
        RUN.logs / "candidate-{name}.log",
    priority: 1
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores(lambda run: len(CANDIDATES))
    resources:
        **needs(copies=5, minutes=2),
    params:
        stage=stage("candidate"),
        settings=settings("name", PARTITION),
    run:
        launch(input, params, log, threads, conda_env)


rule train:
    """Split the rows, fit the model and score it."""
    input:
        PREPARED,
        units_of,
        DATASET.preparation,
        candidates_of,
        stamp("train"),
    output:
        update(RUN.model),
        update(RUN.encoding),
        update(RUN.split),
        update(RUN.scores),
        update(RUN.predictions),
        update(RUN.candidates),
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
        settings=settings("model_type model_settings", PARTITION, scale=scale_of_auto),
    run:
        launch(input, params, log, threads, conda_env)
