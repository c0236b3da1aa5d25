"""Between the config and the stages: which jobs are due, and how they are run.

`stage_table` and `jobs` say what a run consists of, and `plan` which of it is out of date, by
`fingerprints` and `receipts`. `session` hands those jobs to Snakemake as `orders`, and `launcher`
gives each to a warm `worker`. `progress` and `digest` speak to the user.
"""
