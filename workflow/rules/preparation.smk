# From the user's file to the table that is analysed.


rule preprocess:
    """Read the table, and choose its rows and features."""
    input:
        table,
        stamp("preprocess"),
    output:
        update(DATASET.raw),
        update(DATASET.processed),
        update(DATASET.left_out),
        update(DATASET.rows),
        update(DATASET.preparation),
        update(DATASET.record),
    log:
        DATASET.logs / "preprocess.log",
    conda:
        ENVIRONMENT
    threads: cores()
    resources:
        **needs(copies=8, minutes=0.02),
    params:
        stage=stage("preprocess"),
        settings=settings(
            "path sheet encoding separator decimal header_row column_names skip_rows keep_rows",
            "target_column task target_transform weight_column group_column time_column",
            "feature_cols exclude_cols categorical_cols encode_categorical missing missing_values",
            "feature_groups date_parts level_order",
        ),
    run:
        launch(input, params, log, threads, conda_env)
