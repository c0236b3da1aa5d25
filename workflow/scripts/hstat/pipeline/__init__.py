"""What the Snakemake rules need: fingerprints, resources and the launcher."""
