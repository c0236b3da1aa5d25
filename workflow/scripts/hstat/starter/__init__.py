"""`hstat init`: a commented config for a table, with every guess written where it can be read."""

from hstat.starter.writing import write_config

__all__ = ["write_config"]
