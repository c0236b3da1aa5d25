"""Headings and captions, written from a run's facts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from hstat.presentation.figures.messages import say
from hstat.presentation.figures.panel import LegendEntries
from hstat.presentation.figures.sheet import Sheet
from hstat.presentation.language import output_phrase


@dataclass(frozen=True)
class Drawing:
    name: str
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Narrator:
    """Says what a figure shows, for the facts of analysis.json."""

    facts: Mapping[str, Any]
    language: str

    def __call__(self, key: str, /, **values: object) -> str:
        return say(self.language, key, **values)

    @property
    def per_class(self) -> bool:
        return bool(self.facts["output_kind"] == "per_class")

    def for_class(self, name: str) -> "Narrator":
        """For a figure of one class among several."""
        if not self.per_class:
            return self
        return Narrator({**self.facts, "output_kind": "class", "output": name}, self.language)

    def note(self, key: str, holds: object = True, /, **values: object) -> str:
        return self(f"note.{key}", **values) if holds else ""

    def selection(self, kind: str, shown: int, total: int) -> str:
        """Which of the pairs or features a figure shows."""
        extent = "some" if shown < total else "all" if total > 1 else "only"
        return self(f"selection.{kind}.{extent}", shown=shown, total=total)

    def pair_notes(self, rows: int) -> list[str]:
        """What the ranking statistic is, and how it was computed."""
        facts = self.facts
        counts = {key: facts[key] for key in ("features", "pair_features")}
        return [
            self.note(facts["rank_by"]),
            self.note(facts["estimator"], rows=rows),
            self.note("pooled", self.per_class, classes=len(facts["outputs"])),
            self.note("pairs_limited", "pairs_limited" in facts["notes"], **counts),
        ]

    def background_note(self) -> str:
        return self.note("background", rows=self.facts["background_rows"])

    def classes_note(self, shown: int) -> str:
        classes = len(self.facts["outputs"])
        return self.note("some_classes", shown < classes, shown=shown, classes=classes)

    def finish(
        self, name: str, sheet: Sheet, legend: LegendEntries, notes: list[str], **values: object
    ) -> Drawing:
        """Head the sheet and caption it. `values` fill the title and the first sentence."""
        output = output_phrase(self.facts, self.language)
        subtitle = "subtitle_response" if self.facts["scale"] == "response" else "subtitle"
        figure = sheet.finish(
            self(f"title.{name}", **values), self(subtitle, output=output), legend
        )
        sentences = [
            self(f"caption.{name}", output=output, **values),
            *notes,
            self.note("weighted", self.facts["weighted"]),
        ]
        return Drawing(name, figure, self("caption.space").join(filter(None, sentences)))
