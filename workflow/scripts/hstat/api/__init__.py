"""The Python functions, for a model that is already fitted."""
