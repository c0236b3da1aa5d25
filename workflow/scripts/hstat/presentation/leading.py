"""The pairs that every output leads with, and a sentence with numbers for what each one does."""

import math
from dataclasses import dataclass

import pandas as pd

from hstat.presentation.analysed import analysed, row_weights
from hstat.presentation.labels import Labels, labels_of
from hstat.presentation.language import Messages
from hstat.presentation.numbers import feature_values, number
from hstat.presentation.results import PAIR, Results, features_by_rank
from hstat.records import AnalysisRecord
from hstat.statistics.kinds import PairEffect, pair_effects

_WITHOUT_A_FINDING = 3


def leading_pairs(pairs: pd.DataFrame, most: int) -> pd.DataFrame:
    """The confirmed pairs. If there is none, the first few that interact, which are no findings."""
    if "confirmed" in pairs and pairs["confirmed"].any():
        return pairs[pairs["confirmed"]].head(most)
    return pairs[pairs["strength"] > 0].head(min(most, _WITHOUT_A_FINDING))


def effects_of(results: Results, pairs: pd.DataFrame) -> list[PairEffect]:
    """What the model does with each of some rows of `pairs`."""
    if pairs.empty:
        return []
    X = analysed(results, features_by_rank(pairs))
    effects = pair_effects(results.surfaces(pairs), X, row_weights(results))
    return [effects[one, other] for one, other in pairs[PAIR].to_numpy()]


def pair_sentences(
    results: Results, pairs: pd.DataFrame, language: str, labels: Labels | None = None
) -> list[str]:
    """One sentence for each of some rows of `pairs`. It describes the model, and has no verdict."""
    labels = labels or labels_of(results)
    return [
        sentence_of(each, results.record, labels, language) for each in effects_of(results, pairs)
    ]


def sentence_of(effect: PairEffect, record: AnalysisRecord, labels: Labels, language: str) -> str:
    output = output_words(record, labels, language, effect.output)
    return EffectWords(effect, language, labels).sentence(output)


def output_words(
    record: AnalysisRecord, labels: Labels, language: str, output: str | None = None
) -> str:
    """What is explained, with its class and scale: "probability of sex = male".

    `output` picks one of several. The English phrase has no article.
    """
    kind, target, name = record.output_kind, record.target, record.output
    if output is not None and kind == "per_class":
        kind, name = "class", output
        if record.task == "regression":
            kind, target = "prediction", output
    say = Messages("outputs", language)
    return say(f"{kind}.{record.scale}", target=labels.with_unit(target), output=name)


def kind_word(kind: str, language: str) -> str:
    return Messages("kinds", language)(f"word.{kind}")


@dataclass(frozen=True)
class EffectWords:
    """A pair's effect in words, which its sentence and its plot share."""

    effect: PairEffect
    language: str
    labels: Labels

    def sentence(self, output: str) -> str:
        """`output` names what the model predicts."""
        effect, contrast, say = self.effect, self.effect.contrast, self._say
        feature, partner = effect.feature.name, effect.partner.name
        names = {"feature": self.labels(feature), "partner": self.labels(partner)}
        if contrast is None:
            return say("no_contrast", output=output, **names)
        ends = effect.feature.points.iloc[[contrast.start, contrast.end]]
        values = iter(feature_values(ends["value"].dropna()))
        start, end = (
            say("end.value", value=next(values)) if pd.notna(value) else self._level(level)
            for value, level in ends[["value", "level"]].to_numpy()
        )
        key = "numbers" if contrast.end < effect.feature.numbers else "levels"
        path = say(f"path.{key}", feature=self.labels.with_unit(feature), start=start, end=end)
        low, high = self._changes(contrast.change_low, contrast.change_high)
        conditions = self._conditions()
        return say(
            "reshaped" if contrast.kind == "reshapes" else "sentence",
            path=path,
            output=output,
            change_low=low,
            change_high=high,
            low=conditions[contrast.low],
            high=conditions[contrast.high],
            **names,
        )

    def band_labels(self) -> list[str]:
        """For a legend whose title is the partner."""
        return [self._say(f"band.{key}", **values) for key, values in self._bands()]

    def _conditions(self) -> list[str]:
        partner = self.labels.with_unit(self.effect.partner.name)
        return [
            self._say(f"where.{key}", partner=partner, **values) for key, values in self._bands()
        ]

    def _bands(self) -> list[tuple[str, dict[str, str]]]:
        """Each band's message and its values. Two bands meet at the lower one's largest number."""
        bands = self.effect.bands
        ordered = [band for band in bands if not math.isnan(band.largest)]
        tops = feature_values(band.largest for band in ordered)
        described = []
        for at, band in enumerate(ordered):
            key = "up_to" if at == 0 else "above" if at == len(ordered) - 1 else "between"
            values = {"value": tops[at], "previous": tops[at - 1]}
            described.append(("value" if band.smallest == band.largest else key, values))
        return described + [
            ("missing", {}) if band.level is None else ("level", {"level": band.level})
            for band in bands[len(ordered) :]
        ]

    def _level(self, level: str | None) -> str:
        return self._say("end.missing" if pd.isna(level) else "end.level", level=level)

    def _changes(self, *changes: float) -> list[str]:
        # Two changes that differ get digits enough to show it.
        digits = next((n for n in range(3, 7) if len({number(c, n) for c in changes}) > 1), 3)
        return [
            self._say(
                "change.rises" if change > 0 else "change.falls" if change else "change.none",
                amount=number(abs(change), digits),
            )
            for change in changes
        ]

    @property
    def _say(self) -> Messages:
        return Messages("kinds", self.language)
