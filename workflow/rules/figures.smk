# The figures. Which are drawn depends on the data, so a rule's output is their list.


RESULTS_TO_SHOW = [*PREPARED, DATASET.preparation, *TABLES, RUN.pd1d, each_batch(RUN.surfaces)]
LOOK = "top_k_pairs language labels figure_style figure_formats"


rule plots:
    """The main figures."""
    input:
        RESULTS_TO_SHOW,
        RUN.predictions,
        stamp("plots"),
    output:
        update(RUN.figure_list),
    log:
        RUN.logs / "plots.log",
    priority: 6
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=2, minutes=0.01),
    params:
        stage=stage("plots"),
        settings=settings(LOOK),
    run:
        launch(input, params, log, threads, conda_env)


rule more_figures:
    """ICE and ALE for every feature, and every top pair in detail."""
    input:
        RESULTS_TO_SHOW,
        [RUN.model, RUN.encoding, RUN.training, RUN.grid],
        stamp("more_figures"),
    output:
        update(RUN.more_figure_list),
    log:
        RUN.logs / "figures.log",
    priority: 6
    group:
        small_runs
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=4, minutes=1),
    params:
        stage=stage("figures"),
        settings=settings(*OUTPUT, LOOK, "ice_rows random_state"),
    run:
        launch(input, params, log, threads, conda_env)


rule picture:
    """Lets a picture be a target, another rule's input, and an item of `--report`."""
    input:
        list_with_picture,
    output:
        report(
            RUN.plots / "{picture}",
            caption="../report/picture.rst",
            category="{dataset}",
            subcategory="{model}",
            labels={"item": "{picture}"},
        ),
    wildcard_constraints:
        picture=r".+\.(png|pdf|svg)",
    localrule: True
    params:
        caption=caption,
