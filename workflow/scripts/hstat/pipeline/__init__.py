"""What the rules call. Snakemake decides which jobs run; this tells it what has changed.

`execution` and `compiling` run in the workers. The rest runs in Snakemake's process, and loads no
pandas.
"""
