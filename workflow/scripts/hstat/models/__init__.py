"""Fitting and loading models, and reading their trees."""
