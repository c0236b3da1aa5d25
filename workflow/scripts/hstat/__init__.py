"""Which features interact in a model, and how strongly: Friedman's H, exactly from the trees."""

import importlib
from typing import TYPE_CHECKING, Any

from hstat.errors import HstatError

if TYPE_CHECKING:
    from hstat import plot
    from hstat.api.effects import ale, ice, partial_dependence
    from hstat.api.features import overall, overall_by_class, permutation_importance, total
    from hstat.api.interactions import pairwise, pairwise_by_class, threeway
    from hstat.api.reporting import report
    from hstat.models.saved import SavedModel
    from hstat.presentation.reproduction import reproduce

_MODULES = {
    "api.effects": ("ale", "ice", "partial_dependence"),
    "api.features": ("overall", "overall_by_class", "permutation_importance", "total"),
    "api.interactions": ("pairwise", "pairwise_by_class", "threeway"),
    "api.reporting": ("report",),
    "models.saved": ("SavedModel",),
    "presentation.reproduction": ("reproduce",),
}

__all__ = [
    "HstatError",
    "SavedModel",
    "ale",
    "ice",
    "overall",
    "overall_by_class",
    "pairwise",
    "pairwise_by_class",
    "partial_dependence",
    "permutation_importance",
    "plot",
    "report",
    "reproduce",
    "threeway",
    "total",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and the workflow start quickly."""
    if name == "plot":
        return importlib.import_module("hstat.plot")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("hstat")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"hstat.{module}"), name)
    raise AttributeError(f"module 'hstat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
