"""Friedman's H statistics, exactly from the trees."""
