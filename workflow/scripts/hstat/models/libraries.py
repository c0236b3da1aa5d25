"""Which reader serves a model. A library is imported only if the model comes from it."""

from typing import Any

from hstat.errors import HstatError
from hstat.models.predictor import Predictor


def predictor_for(model: Any) -> Predictor:
    if hasattr(model, "as_predictor"):  # hstat's own estimators read themselves
        return model.as_predictor()
    origins = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "sklearn" in origins:
        _require_fitted(model)
    if "xgboost" in origins:
        from hstat.models.xgboost_trees import XGBoostTrees

        return XGBoostTrees(model)
    if "lightgbm" in origins:
        from hstat.models.lightgbm_trees import LightGBMTrees

        return LightGBMTrees(model)
    if "sklearn" in origins:
        from hstat.models.sklearn_trees import TREE_MODELS, SklearnTrees

        if isinstance(model, TREE_MODELS):
            return SklearnTrees(model)
    if not callable(model) and not hasattr(model, "predict"):
        raise HstatError(
            f"The model must be a fitted estimator or a function of a DataFrame, "
            f"not a {type(model).__name__}."
        )
    return Predictor(model)


def _require_fitted(model: Any) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        raise HstatError(f"This {type(model).__name__} is not fitted. Call `fit` first.") from None
