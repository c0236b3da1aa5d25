"""Moved to pipeline/compiling.py."""

from hstat.pipeline.compiling import warm_up

__all__ = ["warm_up"]
