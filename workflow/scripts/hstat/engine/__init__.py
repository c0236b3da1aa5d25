"""Partial dependence: exactly from the trees, or by prediction."""
