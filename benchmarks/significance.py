"""How often the null test raises a false alarm, and how often it finds a real pair.

python benchmarks/significance.py [--datasets 200] [--replicates 39] [--cores 2]
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import make_friedman1

from hstat.engine.explainer import Explainer
from hstat.models.fitting import Learner
from hstat.models.output import explain
from hstat.models.splitting import split_rows
from hstat.statistics.null_model import fit_additive, simulate
from hstat.statistics.replicates import measure, replicate_random
from hstat.statistics.sampling import Sampling
from hstat.statistics.significance import null_test

ROWS, FEATURES = 400, 6
MODELS = {
    "gradient_boosting": {"n_estimators": 40, "learning_rate": 0.3},
    "random_forest": {"n_estimators": 20},
}
TRUE_PAIR = ("pair", "x0", "x1")
FRIEDMAN = "Friedman's function, 500 rows"

Data = tuple[np.ndarray, np.ndarray]


def additive(X: np.ndarray) -> np.ndarray:
    return X[:, 0] + np.sin(2 * X[:, 1]) + 0.5 * X[:, 2] ** 2 + (X[:, 3] > 0)


def independent(random: np.random.Generator) -> Data:
    X = random.normal(size=(ROWS, FEATURES))
    return X, additive(X) + random.normal(size=ROWS)


def correlated(random: np.random.Generator) -> Data:
    shared, own = random.normal(size=(ROWS, 1)), random.normal(size=(ROWS, FEATURES))
    X = np.sqrt(0.8) * shared + np.sqrt(0.2) * own
    return X, additive(X) + random.normal(size=ROWS)


def uneven_noise(random: np.random.Generator) -> Data:
    X = random.normal(size=(ROWS, FEATURES))
    return X, additive(X) + np.exp(0.6 * X[:, 0]) * random.normal(size=ROWS)


def binary(random: np.random.Generator) -> Data:
    X = random.normal(size=(ROWS, FEATURES))
    return X, random.random(ROWS) < 1 / (1 + np.exp(1 - additive(X)))


def friedman(random: np.random.Generator) -> Data:
    return make_friedman1(500, FEATURES, noise=1.0, random_state=random.integers(2**31))


SCENARIOS: dict[str, Callable[[np.random.Generator], Data]] = {
    "Additive, independent features": independent,
    "Additive, features correlated at 0.8": correlated,
    "Additive, noise that grows with a feature": uneven_noise,
    "Binary target, additive in log-odds": binary,
    FRIEDMAN: friedman,
}


def tested(scenario: str, seed: int, replicates: int, models: list[str]) -> dict[str, pd.DataFrame]:
    """What the pipeline's train, null_model, replicate and aggregate rules compute."""
    values, response = SCENARIOS[scenario](np.random.default_rng([seed, len(scenario)]))
    X, y = pd.DataFrame(values).add_prefix("x"), pd.Series(response, name="y")
    task = "classification" if y.dtype == bool else "regression"
    train = split_rows(y, 0.2, seed, stratify=task == "classification").train
    null = fit_additive(X.iloc[train], y.iloc[train], None, task, seed)
    responses = [y.iloc[train]] + [
        simulate(null, y.iloc[train], replicate_random(seed, "null", number))
        for number in range(1, replicates + 1)
    ]
    results = {}
    for model_type in models:
        learner = Learner(model_type, MODELS[model_type], task, seed)
        encoding = learner.encode(X, train)
        fits = (learner.fit(encoding, X, train, response, None) for response in responses)
        observed, *others = (
            measure(Sampling(Explainer(explain(fit, X), X), "auto", seed), None) for fit in fits
        )
        results[model_type] = null_test(observed, others, "strength")
    return results


def rates(results: list[pd.DataFrame], has_true_pair: bool) -> str:
    flagged = pd.concat([result["p_adjusted"] <= 0.05 for result in results], axis=1)
    false_alarms = (flagged.drop(TRUE_PAIR) if has_true_pair else flagged).any().mean()
    total = np.mean([result.xs("total")["p_value"].item() <= 0.05 for result in results])
    found = f"{flagged.loc[TRUE_PAIR].mean():.1%}" if has_true_pair else ""
    return f"{false_alarms:.1%} | {found} | {total:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200)
    parser.add_argument("--replicates", type=int, default=39)
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    print("| Data | Model | A false pair flagged | The true pair flagged | Total H flagged |")
    print("|---|---|---|---|---|")
    for scenario in SCENARIOS:
        results = Parallel(options.cores)(
            delayed(tested)(scenario, seed, options.replicates, options.models)
            for seed in range(options.datasets)
        )
        for model in options.models:
            row = rates([result[model] for result in results], scenario == FRIEDMAN)
            print(f"| {scenario} | `{model}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
