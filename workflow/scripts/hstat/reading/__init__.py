"""Reading tables as people save them. docs/tables.md describes the rules."""

from hstat.reading.table import Table, read_table

__all__ = ["Table", "read_table"]
