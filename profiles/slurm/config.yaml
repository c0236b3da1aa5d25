# snakemake --profile profiles/slurm, or hstat run my.yaml --profile slurm.
# The rules set threads, memory and time, and make one SLURM job of all the stages of a small run.

executor: slurm

# SLURM jobs at a time.
jobs: 100

# How many stages of a small run, such as its replicates, run side by side in its one job.
resources:
  slots: 8
set-resource-scopes:
  slots: local

# A job that fails, as when it exceeds its memory or time, is tried once more with twice as much.
retries: 1

# How long a file that a node has written may take to appear, in seconds.
latency-wait: 60

# Most clusters need these.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

# A cluster without accounting (sacct) needs this.
# slurm-status-command: squeue
