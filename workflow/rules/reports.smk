# Workbooks, pages and exports, from the finished tables and figures.


# Each export is a new folder that belongs to the user, so no rule has it as an output.
EXPORTED = RUN.folder / ".hstat" / "exported"
# What the text reads, besides the results.
DESCRIBED = [RUN.encoding, RUN.candidates, RUN.figure_list]


rule workbook:
    """The run's Excel workbook."""
    input:
        RESULTS_TO_SHOW,
        [*DESCRIBED, DATASET.raw],
        stamp("workbook"),
    output:
        update(RUN.workbook),
    log:
        RUN.logs / "workbook.log",
    priority: 7
    group:
        small_runs
    conda:
        ENVIRONMENT
    resources:
        **needs(copies=2, minutes=0.01),
    params:
        stage=stage("workbook"),
        settings=settings(
            "top_k_pairs language sheet_names max_sheet_cells", settings=config_of_run
        ),
    run:
        launch(input, params, log, threads, conda_env)


rule report:
    """The run's page."""
    input:
        RESULTS_TO_SHOW,
        DESCRIBED,
        stamp("report"),
    output:
        update(RUN.report),
    log:
        RUN.logs / "report.log",
    priority: 6
    group:
        small_runs
    conda:
        ENVIRONMENT
    resources:
        **needs(copies=2, minutes=0.01),
    params:
        stage=stage("report"),
        settings=settings("top_k_pairs language", settings=config_of_run),
    run:
        launch(input, params, log, threads, conda_env)


rule export_run:
    """A self-contained, timestamped copy of the run."""
    input:
        RESULTS_TO_SHOW,
        [*DESCRIBED, RUN.workbook, RUN.report, RUN.more_figure_list],
        stamp("export_run"),
    output:
        touch(EXPORTED),
    log:
        RUN.logs / "export.log",
    priority: 6
    group:
        small_runs
    conda:
        ENVIRONMENT
    resources:
        **needs(copies=2, minutes=0.01),
    params:
        stage=stage("export"),
        settings=settings(settings=config_of_run),
    run:
        launch(input, params, log, threads, conda_env)


rule summary:
    """The runs compared, as tables and in a few lines for the terminal."""
    input:
        of_each_run(RUN.pairs),
        stamp("summary"),
    output:
        update(RESULTS.summary),
        update(RESULTS.runs),
        update(RESULTS.findings),
    log:
        RESULTS.logs / "summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=stage("summary"),
        settings=settings(runs=runs),
    run:
        launch(input, params, log, threads, conda_env)


rule summary_pages:
    """The runs compared, as a workbook and a page."""
    input:
        RESULTS.summary,
        of_each_run(RUN.report),
        stamp("summary_pages"),
    output:
        update(RESULTS.workbook),
        update(RESULTS.index),
    log:
        RESULTS.logs / "summary_pages.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=stage("summary_pages"),
        settings=settings(runs=runs, language=language),
    run:
        launch(input, params, log, threads, conda_env)
