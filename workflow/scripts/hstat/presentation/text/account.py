"""A run's results with the settings behind them, and the wording of numbers and lists."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from hstat.presentation.language import Messages, output_phrase
from hstat.presentation.results import Results

PAIR = ["feature_1", "feature_2"]
SCORES = ("r2", "rmse", "mae", "accuracy", "f1_macro", "f1_weighted")

# A smaller share of Var(f) is rounding, even for libraries that predict in float32.
_ROUNDING_SHARE = 1e-12
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float) -> str:
    """Three significant digits. Only zero is written as 0."""
    if math.isnan(value):
        return "–"
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    if 99.95 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    if 1e-4 <= abs(value) < 1e9:
        return f"{value:#.3g}"
    digits, exponent = f"{value:.2e}".split("e")
    return f"{digits} × 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}".replace(".0%", "%")


def is_interaction(share: Any) -> Any:
    return share > _ROUNDING_SHARE


@dataclass(frozen=True)
class Account:
    """`settings` is the resolved config of this one run."""

    results: Results
    settings: dict[str, Any]
    top_k_pairs: int
    language: str

    @property
    def say(self) -> Messages:
        return Messages("text", self.language)

    @property
    def facts(self) -> dict[str, Any]:
        return self.results.facts

    @property
    def analysis(self) -> dict[str, Any]:
        return self.settings["analysis"]

    @property
    def input_name(self) -> str:
        return PurePath(self.results.dataset_facts["path"]).name

    @property
    def model_file_name(self) -> str:
        (model,) = self.settings["models"].values()
        return PurePath(model["path"]).name

    @property
    def output(self) -> str:
        return output_phrase(self.facts, self.language)

    @property
    def is_tested(self) -> bool:
        return bool(self.facts["null_replicates"])

    @property
    def scores(self) -> dict[str, float]:
        """By their plain names. `facts["scores_on"]` says whether they are test scores."""
        suffix = "" if self.facts["scores_on"] == "test" else "_all_rows"
        metrics = self.results.metrics
        return {name: metrics[name + suffix] for name in SCORES if name + suffix in metrics}

    @cached_property
    def interacting(self) -> pd.DataFrame:
        """The pairs that interact at all, in rank order."""
        pairs = self.results.pairs
        return pairs[is_interaction(pairs["share"])]

    def quoted(self, *names: object) -> str:
        """A feature, or the features of a pair or a triple."""
        return f"“{' × '.join(map(str, names))}”"

    def pair_names(self, pairs: pd.DataFrame) -> str:
        """With their ranks, because the text may not have named them before."""
        return self.listed(
            self.say("results.pairs.ranked", pair=self.quoted(*pair), rank=rank)
            for rank, *pair in pairs[["rank", *PAIR]].itertuples(index=False)
        )

    def listed(self, items: Iterable[str], most: int = 5) -> str:
        """ "a, b and c", or "a, b and 7 more"."""
        texts = list(items)
        comma = self.say("list.comma")
        if len(texts) > most:
            return self.say("list.more", first=comma.join(texts[:most]), more=len(texts) - most)
        if len(texts) == 1:
            return texts[0]
        return self.say("list.last", first=comma.join(texts[:-1]), last=texts[-1])

    def paragraph(self, sentences: Iterable[str]) -> str:
        return self.say("list.space").join(sentences)
