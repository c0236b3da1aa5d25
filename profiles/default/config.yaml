# Snakemake uses these options unless the command line says otherwise.

# One bad dataset does not stop the others.
keep-going: true

# Jobs are short, so Snakemake's own work on each must be too.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 100

# hstat keeps its own records, with the results, and its own lock, which a killed run does not
# leave behind.
drop-metadata: true
ignore-incomplete: true
nolock: true
