# Snakemake uses these options unless the command line says otherwise.

# One bad dataset does not stop the others.
keep-going: true

# Jobs are short, so Snakemake's own work on each must be too.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 100

# Each job's stamp covers its settings, its code and the content of its inputs.
rerun-triggers: mtime
max-checksum-file-size: 0

# A file gets its name only once it is whole, so none that has its name is to be removed.
keep-incomplete: true
ignore-incomplete: true

# hstat locks the results folder itself, with a lock that a killed run does not leave behind.
nolock: true
