"""Figures, workbooks, reports and text, made from finished tables."""
