"""The statistics. Nothing here knows of files or Snakemake."""
