"""Tables whose truth is known. With `size` 0 nothing interacts, and with 1, a and b do."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, softmax
from sklearn import datasets

Random = np.random.Generator
NAMES = list("abcdefg")


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: Any
    options: dict[str, Any] = field(default_factory=dict)  # of `pair_evidence`


WORLDS: dict[str, Callable[[Random, float], Table]] = {}


def world(name: str) -> Callable[[Any], Any]:
    return lambda make: WORLDS.setdefault(name, make)


def normal(random: Random, rows: int = 500, correlation: float = 0.4) -> pd.DataFrame:
    shared, own = random.normal(size=(rows, 1)), random.normal(size=(rows, len(NAMES)))
    values = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return pd.DataFrame(values, columns=NAMES)


def signal(X: pd.DataFrame, size: float) -> pd.Series:
    return X.a + np.tanh(2 * X.b) - 0.4 * X.c**2 + (X.d > 0.5) + size * X.a * X.b


def noisy(random: Random, X: pd.DataFrame, size: float, noise: Any = 1.0) -> pd.Series:
    return signal(X, size) + noise * random.normal(size=len(X))


def drawn_classes(random: Random, scores: np.ndarray) -> np.ndarray:
    chances = softmax(scores, axis=1).cumsum(axis=1)
    return (chances < random.random((len(scores), 1))).sum(axis=1)


def drifting(random: Random, rows: int, columns: int, memory: float) -> np.ndarray:
    shocks = random.normal(size=(rows + 200, columns))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[200:]


@cache
def real_features(name: str, columns: tuple[int, ...]) -> pd.DataFrame:
    values = getattr(datasets, f"load_{name}")().data[:, columns]
    return pd.DataFrame((values - values.mean(axis=0)) / values.std(axis=0), columns=NAMES)


@world("Correlated features")
def correlated(random: Random, size: float) -> Table:
    X = normal(random, correlation=0.6)
    return Table(X, noisy(random, X, 0.6 * size))


@world("A very strong pair, little noise")
def very_strong(random: Random, size: float) -> Table:
    X = normal(random, 2000, 0.6)
    return Table(X, noisy(random, X, 2 * size, 0.1))


@world("A strong threshold pair")
def thresholds(random: Random, size: float) -> Table:
    X = normal(random, 2000, 0.6)
    return Table(X, noisy(random, X, 0, 0.5) + 4 * size * (X.a > 0.4) * (X.b < 0))


@world("10,000 rows, with steps in closely correlated features")
def long_table(random: Random, size: float) -> Table:
    X = normal(random, 10_000, 0.85)
    return Table(X, noisy(random, X, 0.3 * size, 0.3) + np.sin(5 * X.e) + 2 * (X.f > -1))


@world("100 rows")
def small(random: Random, size: float) -> Table:
    X = normal(random, 100)
    return Table(X, noisy(random, X, 1.2 * size))


@world("Log-normal features")
def skewed(random: Random, size: float) -> Table:
    X = np.exp(0.8 * normal(random))
    y = X.a + np.log(X.b) + np.sqrt(X.c) + 0.2 * X.d**2 + 0.8 * size * X.a * X.b
    return Table(X, y + random.normal(size=len(X)))


@world("Features that are mostly zero, or ratings")
def tied(random: Random, size: float) -> Table:
    X = normal(random, 800)
    X[["a", "c"]] = X[["a", "c"]].clip(lower=0.3) - 0.3
    X[["b", "d", "e"]] = X[["b", "d", "e"]].round().clip(-2, 2)
    return Table(X, noisy(random, X, size) + (X.c > 0))


@world("Skewed noise that grows with the features")
def uneven(random: Random, size: float) -> Table:
    X = normal(random)
    noise = (random.exponential(size=len(X)) - 1) * np.exp(0.4 * (X.c + X.e))
    return Table(X, signal(X, size) + noise)


@world("Real features: diabetes")
def diabetes(random: Random, size: float) -> Table:
    X = real_features("diabetes", (2, 3, 8, 0, 1, 4, 6))
    return Table(X, noisy(random, X, 0.6 * size))


@world("Real features: breast cancer")
def breast_cancer(random: Random, size: float) -> Table:
    X = real_features("breast_cancer", (1, 5, 0, 4, 8, 10, 27))
    return Table(X, noisy(random, X, 0.6 * size))


@world("Counts, log link")
def counts(random: Random, size: float) -> Table:
    X = normal(random).clip(-2, 2)
    return Table(X, random.poisson(np.exp(0.4 * signal(X, size))), {"scale": "log"})


@world("Overdispersed counts, log link")
def overdispersed(random: Random, size: float) -> Table:
    X = normal(random, 1000).clip(-2, 2)
    rates = np.exp(0.4 * signal(X, 1.2 * size)) * random.gamma(1, size=len(X))
    return Table(X, random.poisson(rates), {"scale": "log"})


@world("Two classes, 6% events")
def rare_events(random: Random, size: float) -> Table:
    X = normal(random, 3000)
    return Table(X, random.random(len(X)) < expit(signal(X, -size) - 3.4), {"scale": "logit"})


@world("Two classes, well separated")
def separated(random: Random, size: float) -> Table:
    X = normal(random, 1000)
    return Table(X, random.random(len(X)) < expit(3 * signal(X, size)), {"scale": "logit"})


@world("Five classes")
def many_classes(random: Random, size: float) -> Table:
    X = normal(random, 1000)
    scores = [0 * X.a, X.a + 1.5 * size * X.a * X.b, np.abs(X.c) - 1, X.b - X.d, np.sin(2 * X.e)]
    return Table(X, drawn_classes(random, np.transpose(scores)), {"scale": "logit"})


@world("Four ordered grades")
def grades(random: Random, size: float) -> Table:
    X = normal(random, 600)
    scores = np.outer(0.7 * signal(X, size), np.arange(4)) + np.array([0, 0.7, 0.7, 0])
    return Table(X, drawn_classes(random, scores), {"scale": "logit"})


@world("Survey weights")
def weighted(random: Random, size: float) -> Table:
    X = normal(random)
    weights = np.exp(0.5 * X.c + 0.7 * random.normal(size=len(X))).to_numpy()
    return Table(X, noisy(random, X, 0.8 * size), {"weights": weights})


@world("Gaps in correlated features")
def gaps(random: Random, size: float) -> Table:
    X = normal(random, 1000, 0.6)
    y = noisy(random, X, 0.8 * size) + X.e
    return Table(X.mask(random.random(X.shape) < [0.25, 0.1, 0, 0.1, 0.3, 0, 0]), y)


@world("Categories of 30 and 8 levels")
def many_levels(random: Random, size: float) -> Table:
    X = normal(random, 1000)
    level = random.choice(30, len(X), p=softmax(-np.arange(30) / 12))
    other = np.digitize(X.c + random.normal(size=len(X)), np.linspace(-2, 2, 7))
    heights, slopes = random.normal(size=(2, 30))[:, level]
    y = noisy(random, X.assign(b=0), 0) + heights + other / 3 + 0.6 * size * slopes * X.a
    return Table(X.assign(b=pd.Categorical(level), g=pd.Categorical(other)), y)


@world("Every row three times")
def copies(random: Random, size: float) -> Table:
    X = normal(random, 300)
    y, rows = noisy(random, X, 0.7 * size), random.permutation(900) % 300
    return Table(X.iloc[rows].reset_index(drop=True), y.to_numpy()[rows])


def clustered(random: Random, size: float, groups: int, rows: int) -> tuple[Table, np.ndarray]:
    group = random.integers(groups, size=rows)
    X = 0.85 * normal(random, groups, 0).iloc[group].reset_index(drop=True)
    X += 0.5 * normal(random, rows, 0)
    return Table(X, noisy(random, X, size, 0.5) + random.normal(size=groups)[group]), group


@world("60 patients in random order, declared")
def patients(random: Random, size: float) -> Table:
    table, group = clustered(random, size, 60, 600)
    return replace(table, options={"groups": group})


@world("15 regions, declared")
def regions(random: Random, size: float) -> Table:
    table, group = clustered(random, 1.5 * size, 15, 600)
    return replace(table, options={"groups": group})


@world("60 patients with two classes, in a left-out column")
def patients_found(random: Random, size: float) -> Table:
    table, group = clustered(random, 1.5 * size, 60, 1200)
    events = random.random(len(group)) < expit(table.y)
    return Table(table.X.set_axis(pd.Index(group, name="patient")), events, {"scale": "logit"})


@world("5 sites, in a left-out column")
def sites(random: Random, size: float) -> Table:
    table, group = clustered(random, size, 5, 600)
    return Table(table.X.set_axis(pd.Index(group, name="site")), table.y)


@world("31 provinces sorted by year, without their names")
def provinces(random: Random, size: float) -> Table:
    province = np.tile(np.arange(31), 15)
    X = 0.9 * normal(random, 31, 0).iloc[province].reset_index(drop=True)
    X += 0.4 * normal(random, len(X), 0)
    return Table(X, noisy(random, X, 1.5 * size, 0.4) + random.normal(size=31)[province])


@world("Firms of 3 to 25 years, in file order")
def firms(random: Random, size: float) -> Table:
    firm = np.repeat(np.arange(45), random.integers(3, 26, 45))
    X = 0.9 * normal(random, 45, 0).iloc[firm].reset_index(drop=True)
    X += 0.4 * normal(random, len(X), 0)
    return Table(X, noisy(random, X, 1.5 * size, 0.4) + random.normal(size=45)[firm])


@world("A slow drift under noise, in file order")
def slow_drift(random: Random, size: float) -> Table:
    X = pd.DataFrame(drifting(random, 2000, len(NAMES), 0.97), columns=NAMES)
    return Table(X, noisy(random, X, size) + 0.6 * drifting(random, 2000, 1, 0.98)[:, 0])


@world("Days in random order, declared")
def days(random: Random, size: float) -> Table:
    X = pd.DataFrame(drifting(random, 730, len(NAMES), 0.8), columns=NAMES)
    y = signal(X, size) + drifting(random, 730, 1, 0.8)[:, 0]
    day = random.permutation(730)
    dates = pd.date_range("2020-01-01", periods=730)[day]
    return Table(X.iloc[day].reset_index(drop=True), y.to_numpy()[day], {"time": dates})
