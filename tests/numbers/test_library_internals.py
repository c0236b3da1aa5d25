"""What hstat reads of scikit-learn and LightGBM that they offer in no public way.

If a new version fails here, mend the module that the test names.
"""

import numpy as np
import pandas as pd
import pytest
import skops.io
from lightgbm.basic import _ConfigAliases
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hstat.models import catalog, files

X = pd.DataFrame({"size": np.arange(90.0), "kind": pd.Categorical([*"bca"] * 30)})
y = 3.0 * (X["kind"] == "b") + (X["size"] > 40)


@pytest.fixture(scope="module")
def histogram():
    return HistGradientBoostingRegressor(max_iter=2, max_depth=1, learning_rate=1).fit(X, y)


def test_sklearn_trees_finds_a_histogram_models_levels(histogram):
    encoder = histogram._preprocessor.named_transformers_["encoder"]
    assert [levels.tolist() for levels in encoder.categories_] == [["a", "b", "c"]]


def test_sklearn_trees_finds_a_histogram_models_nodes(histogram):
    (by_kind,), (by_size,) = histogram._predictors
    root = by_kind.nodes[0]
    # The model moves its categories to the front, and level b has the second bit.
    assert (root["feature_idx"], root["is_categorical"], root["is_leaf"]) == (0, 1, 0)
    assert by_kind.raw_left_cat_bitsets[root["bitset_idx"]][0] & 0b111 in (0b010, 0b101)
    root = by_size.nodes[0]
    assert (root["feature_idx"], root["num_threshold"]) == (1, 40.5)
    assert "missing_go_to_left" in root.dtype.names
    left, right = by_size.nodes["value"][[root["left"], root["right"]]]
    assert right - left == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    "model_type", [name for name, kind in catalog.TRAINABLE.items() if "sklearn" in kind.module]
)
def test_catalog_has_settings_checked_without_a_fit(model_type):
    estimator = catalog.estimator_class(model_type, "regression")
    estimator(max_depth=3)._validate_params()
    with pytest.raises(ValueError, match="max_depth"):
        estimator(max_depth=-3)._validate_params()


def test_catalog_finds_lightgbms_parameters_with_their_aliases():
    aliases = _ConfigAliases._get_all_param_aliases()
    assert {"min_data_in_leaf", "min_child_samples"} <= set(aliases["min_data_in_leaf"])


def test_files_trusts_the_types_that_tree_models_are_made_of(histogram):
    steps = make_column_transformer((StandardScaler(), ["size"]))
    forest = make_pipeline(steps, RandomForestRegressor(2)).fit(X, y)
    untrusted = skops.io.get_untrusted_types(data=skops.io.dumps([histogram, forest]))
    assert set(untrusted) <= files._TRUSTED_TYPES
