"""A table of cells, turned into typed features and a target."""
