"""Figures. The drawing functions take tidy tables and matplotlib axes, and compute no statistic."""
