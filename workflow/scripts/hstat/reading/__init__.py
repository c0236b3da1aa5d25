"""Files as people save them, turned into a table of cells."""
