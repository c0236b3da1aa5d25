"""What the rules call. Snakemake decides which jobs run; this tells it what has changed.

Only `execution` runs in the workers. The rest runs in Snakemake's process, and loads no pandas.
"""
