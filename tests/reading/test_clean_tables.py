"""A clean table comes back whole, whatever its design."""

from itertools import product

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_tables import as_workbook, assert_same

from hstat.preparing.choices import PreparingChoices
from hstat.preparing.dataset import prepare
from hstat.preparing.duplicates import first_copies
from hstat.reading import read_table

NAMES = ["temp", "copy_number", "day", "index_value", "total", "mean", "no", "型号", "dose (mg)"]
LEVELS = [["low", "Average", "high"], ["Min", "Max"], ["Total", "Part"], ["SD", "ND", "CA"]]


def factorial(random, factors):
    return np.array(list(product([-1, 1], repeat=max(factors, 4))))[:, :factors]


def three_levels(random, factors):
    return np.array(list(product([-1, 0, 1], repeat=max(factors, 3))))[:, :factors]


def composite(random, factors):
    star = 2 ** (factors / 4) * np.eye(factors)
    return np.r_[factorial(random, factors), star, -star]


def latin_hypercube(random, factors):
    return np.array([random.permutation(np.linspace(-1, 1, 24)) for _ in range(factors)]).T


def survey(random, factors):
    return random.integers(-2, 3, (random.integers(12, 60), factors))


def skewed(random, factors):
    return random.lognormal(0, 1, (random.integers(12, 450), factors))


def growth(random, factors):
    return random.uniform(0, 1, (30, factors)).cumsum(axis=0)


@st.composite
def clean_tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=4, unique=True))
    designed = [factorial, three_levels, composite, latin_hypercube]
    design = draw(st.sampled_from([*designed, survey, skewed, growth]))
    coded = design(random, len(names)).astype(float)
    if design in designed:
        before, after = (np.zeros((draw(st.integers(0, 2)), len(names))) for _ in range(2))
        coded = np.r_[before, coded, after]
    if draw(st.booleans()):
        coded = coded[np.argsort(coded[:, 0])]
    centre, step = draw(st.sampled_from([(0, 1), (70, 10), (2.5, 1.3), (0.5, 0.35)]))
    table = pd.DataFrame(centre + step * coded, columns=names).round(3) + 0.0
    response = 50 + 9 * coded[:, 0] + draw(st.sampled_from([0, 4])) * coded[:, 0] * coded[:, 1]
    noise = draw(st.sampled_from([0, 3])) * random.normal(size=len(coded))
    if levels := draw(st.none() | st.sampled_from(LEVELS)):
        table["kind"] = pd.Categorical(random.permutation(np.resize(levels, len(table))))
    return table.assign(y=(response + noise).round(draw(st.integers(0, 3))))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(clean_tables(), st.sampled_from(["csv", "csv", "tsv", "xlsx"]))
def test_a_clean_table_of_any_design_comes_back_whole(tmp_path_factory, table, form):
    path = tmp_path_factory.mktemp("clean") / f"table.{form}"
    if form == "xlsx":
        path.write_bytes(as_workbook(data=[list(table), *table.to_numpy().tolist()]))
    else:
        table.to_csv(path, index=False, sep="," if form == "csv" else "\t")
    prepared = prepare(
        read_table(path, target="y", decimal="."), PreparingChoices("y", task="regression")
    )
    assert_same(prepared.frame, table)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1.0, None])] * 3), min_size=1, max_size=30))
def test_each_row_is_traced_to_its_first_copy(rows):
    table = pd.DataFrame(rows, dtype=float).astype({1: "category"})
    assert first_copies(table).tolist() == [rows.index(row) for row in rows]
