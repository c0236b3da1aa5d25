"""What a model's file does not store, and the signs that it is needed."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd

from hstat.errors import HstatError
from hstat.models.libraries import predictor_for
from hstat.models.predictor import Obstacle, Predictor


@dataclass(frozen=True)
class SavedModel:
    """A model that was loaded from a file, with what the file does not store.

    Pass it to any of hstat's functions in place of the model.

    Parameters
    ----------
    model : fitted model
        For `missing` and `base_margin`, an XGBoost Booster or estimator.
    missing : float, optional
        The number that stood for "missing" in training: 0 after a sparse matrix, and NaN if none.
    base_margin : str or False, optional
        The column of X that is added to the raw score, such as the log of an exposure. It counts
        as a feature. False says that there is none.
    levels : dict, optional
        By column, the levels of a category in the order that they had in training.
    by_prediction : bool, default False
        Do not read the trees. This is slower, and serves as a check.

    Examples
    --------
    >>> import hstat, pandas as pd, xgboost
    >>> X = pd.DataFrame({"a": [1, 2, -999, 4] * 10, "b": [0, 1, 1, 0, 1] * 8})
    >>> booster = xgboost.train({}, xgboost.DMatrix(X, X.b * (X.a > 1), missing=-999))
    >>> hstat.pairwise(hstat.SavedModel(booster, missing=-999), X).loc[0, "method"]
    'trees'
    """

    model: Any
    _: KW_ONLY
    missing: float | None = None
    base_margin: Any = None
    levels: Mapping[Any, Sequence[Any]] | None = None
    by_prediction: bool = False

    def as_predictor(self) -> Predictor:
        predictor = predictor_for(self.model)
        has_margin = self.base_margin is not None and self.base_margin is not False
        if self.missing is not None or has_margin:
            predictor = self._as_xgboost(predictor, has_margin)
        if self.levels is not None:
            if not isinstance(self.levels, Mapping) or not all(
                pd.api.types.is_list_like(levels) and len(set(levels)) == len(levels)
                for levels in self.levels.values()
            ):
                raise HstatError("`levels` gives each column a list of its different levels.")
            predictor.given_levels = {name: list(levels) for name, levels in self.levels.items()}
        if self.by_prediction:
            predictor.refusal = Obstacle("requested", predictor.name)
        return predictor

    def _as_xgboost(self, predictor: Predictor, has_margin: bool) -> Predictor:
        if not predictor.absent_is_missing:
            raise HstatError(
                f"`missing` and `base_margin` are for XGBoost's models, not a {predictor.name}. "
                "Remove them."
            )
        from hstat.models.xgboost_trees import XGBoostTrees, XGBoostWithMargin

        try:
            marker = None if self.missing is None else float(self.missing)
        except (TypeError, ValueError):
            raise HstatError(f"`missing` is {self.missing!r}. Give a number, or NaN.") from None
        if has_margin:
            return XGBoostWithMargin(predictor.model, marker, self.base_margin)
        return XGBoostTrees(predictor.model, marker)
