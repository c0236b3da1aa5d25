"""A run's results with the settings behind them, and the wording of names and lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from hstat.presentation.labels import Labels, labels_of
from hstat.presentation.language import Messages
from hstat.presentation.leading import leading_pairs, output_words, pair_sentences
from hstat.presentation.results import PAIR, Results, confirmed_first, is_interaction
from hstat.records import AnalysisRecord
from hstat.statistics.verdicts import ranking_statistic

SCORES = ("r2", "rmse", "mae", "accuracy", "auc", "f1_macro", "f1_weighted", "log_loss")
# The rows on which a model is scored, and how the names of those scores end.
SCORED_PARTS = {"train": "_train", "cv": "_cv", "test": "", "all_rows": "_all_rows"}


@dataclass(frozen=True)
class DescribedRun:
    """`settings` is the resolved config of this one run."""

    results: Results
    settings: dict[str, Any]
    top_k_pairs: int
    language: str

    @property
    def say(self) -> Messages:
        return Messages("text", self.language)

    @property
    def record(self) -> AnalysisRecord:
        return self.results.record

    @property
    def analysis(self) -> dict[str, Any]:
        return self.settings["analysis"]

    @property
    def dataset_name(self) -> str:
        return next(iter(self.settings["datasets"]))

    @property
    def model_name(self) -> str:
        return next(iter(self.settings["models"]))

    @property
    def input_name(self) -> str:
        return PurePath(self.results.dataset.path).name

    @property
    def is_trained_here(self) -> bool:
        return self.record.model_type != "file"

    @property
    def model_file_name(self) -> str:
        """Empty for a model that came from no file."""
        return PurePath(self.settings["models"][self.model_name].get("path", "")).name

    @cached_property
    def labels(self) -> Labels:
        return labels_of(self.results, self.settings["datasets"][self.dataset_name]["labels"])

    @property
    def target(self) -> str:
        return self.labels(self.record.target)

    @property
    def output(self) -> str:
        return output_words(self.record, self.labels, self.language)

    @property
    def statistic(self) -> str:
        """The column of `pairs` that orders them, after their verdicts if those count."""
        return ranking_statistic(self.record.rank_by)

    @property
    def is_tested(self) -> bool:
        """Only a model in memory that comes without a target is not."""
        return "verdict" in self.results.pairs

    def scores(self, part: str) -> dict[str, float]:
        """By their plain names, on one of `SCORED_PARTS`. Empty if the model has none there."""
        found = {name: self.results.metrics.get(name + SCORED_PARTS[part]) for name in SCORES}
        return {
            name: value for name, value in found.items() if value is not None and pd.notna(value)
        }

    @cached_property
    def interacting(self) -> pd.DataFrame:
        """The pairs that interact at all in the model, in rank order."""
        pairs = self.results.pairs
        return pairs[is_interaction(pairs["share"])]

    @cached_property
    def confirmed(self) -> pd.DataFrame:
        pairs = self.results.pairs
        return pairs[pairs["confirmed"]] if self.is_tested else pairs.head(0)

    @cached_property
    def leading(self) -> pd.DataFrame:
        """The pairs that the text describes. After a test, only confirmed ones are."""
        pairs = self.confirmed if self.is_tested else self.interacting
        return leading_pairs(pairs, self.top_k_pairs)

    @cached_property
    def top_pairs(self) -> pd.DataFrame:
        """For a short table, which begins with the pairs that the text describes."""
        return confirmed_first(self.results.pairs).head(self.top_k_pairs)

    @cached_property
    def effects(self) -> dict[int, str]:
        """By rank, a sentence on what each leading pair does in the model."""
        sentences = pair_sentences(self.results, self.leading, self.language, self.labels)
        return dict(zip(self.leading["rank"], sentences, strict=True))

    def named(self, *features: object) -> str:
        """A feature, or the features of a pair or a triple."""
        return " × ".join(map(self.labels, features))

    def quoted(self, *features: object) -> str:
        return f"“{self.named(*features)}”"

    def pair_names(self, pairs: pd.DataFrame) -> str:
        return self.listed(self.quoted(*pair) for pair in pairs[PAIR].to_numpy())

    def listed(self, items: Iterable[str], most: int = 5) -> str:
        """ "a, b and c", or "a, b and 7 more"."""
        texts = list(items)
        comma = self.say("list.comma")
        if len(texts) > most:
            return self.say("list.more", first=comma.join(texts[:most]), more=len(texts) - most)
        if len(texts) == 1:
            return texts[0]
        return self.say("list.last", first=comma.join(texts[:-1]), last=texts[-1])

    def clauses(self, items: Iterable[str]) -> str:
        """As `listed`, for phrases, which Chinese joins with commas alone."""
        *first, last = items
        start = self.say("list.values").join(first)
        return self.say("list.last_clause", first=start, last=last) if first else last

    def paragraph(self, sentences: Iterable[str]) -> str:
        return self.say("list.space").join(sentences)
