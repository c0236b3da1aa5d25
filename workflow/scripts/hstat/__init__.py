"""Which features interact in a model, and how strongly: Friedman's H, exactly from the trees."""

import importlib
from typing import TYPE_CHECKING, Any

from hstat.errors import HstatError

if TYPE_CHECKING:
    from hstat import plot
    from hstat.api import (
        overall,
        overall_by_class,
        pairwise,
        pairwise_by_class,
        partial_dependence,
        permutation_importance,
        threeway,
        total,
    )
    from hstat.api_effects import ale, ice

__all__ = [
    "HstatError",
    "ale",
    "ice",
    "overall",
    "overall_by_class",
    "pairwise",
    "pairwise_by_class",
    "partial_dependence",
    "permutation_importance",
    "plot",
    "threeway",
    "total",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and the workflow start quickly."""
    if name == "plot":
        return importlib.import_module("hstat.plot")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("hstat")
    if name not in __all__:
        raise AttributeError(f"module 'hstat' has no attribute {name!r}")
    module = "hstat.api_effects" if name in ("ale", "ice") else "hstat.api"
    return getattr(importlib.import_module(module), name)


def __dir__() -> list[str]:
    return __all__
