"""The test of the data: does a pair explain anything that main effects and other pairs do not?

Matrices here have one row for each term, and one column for each row of the table.
"""
