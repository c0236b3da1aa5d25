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
        if (held := _stands_for(model)) is not None:
            return predictor_for(held)
    if "catboost" in origins:
        from hstat.models.catboost_trees import CatBoostTrees

        return CatBoostTrees(model)
    if "xgboost" in origins:
        from hstat.models.xgboost_trees import XGBoostTrees

        return XGBoostTrees(model)
    if "lightgbm" in origins:
        from hstat.models.lightgbm_trees import LightGBMTrees

        return LightGBMTrees(model)
    if "sklearn" in origins:
        from hstat.models.sklearn_trees import TREE_MODELS, SklearnTrees
        from hstat.models.wrappers import read_wrapper

        if isinstance(model, TREE_MODELS):
            return SklearnTrees(model)
        if wrapper := read_wrapper(model, predictor_for):
            return wrapper
    if not callable(model) and not hasattr(model, "predict"):
        raise HstatError(
            f"The model must be a fitted estimator or a function of a DataFrame, "
            f"not a {type(model).__name__}."
        )
    return Predictor(model)


def _stands_for(model: Any) -> Any:
    """The model whose scores one of scikit-learn's own classes hands on unchanged, if it does."""
    module = type(model).__module__
    if module.startswith("sklearn.frozen"):
        return model.estimator
    if module.startswith("sklearn.model_selection"):  # a search, or a choice of threshold
        return getattr(model, "best_estimator_", getattr(model, "estimator_", None))
    return None


def _require_fitted(model: Any) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        raise HstatError(f"This {type(model).__name__} is not fitted. Call `fit` first.") from None
