"""Headings and captions, written from a run's record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import ascii_lowercase

import pandas as pd

from hstat.presentation.figures import text
from hstat.presentation.figures.canvas import Canvas, PageLayout
from hstat.presentation.figures.messages import say
from hstat.presentation.figures.panel import LegendEntries
from hstat.presentation.labels import Labels, labels_of, require_columns
from hstat.presentation.leading import output_words
from hstat.presentation.results import Results
from hstat.records import AnalysisRecord
from hstat.statistics.verdicts import ranking_statistic

_NAME_COLUMNS = ("feature", "feature_1", "feature_2", "partner")
# In inches at 7.5 points: what three lines under the smallest panel can hold.
_LONGEST_NAME = 3.7


@dataclass(frozen=True)
class Drawing:
    name: str
    canvas: Canvas
    caption: str


@dataclass(frozen=True)
class Captioner:
    """Says what a figure shows."""

    record: AnalysisRecord
    language: str
    labels: Labels
    layout: PageLayout
    # Long labels are shortened once for all figures, so that no two features ever look alike.
    shortened: Mapping[str, str]
    # For a figure of one class among several.
    output: str | None = None

    @classmethod
    def of(
        cls, results: Results, language: str, given: Mapping[str, str] | None, figure_style: str
    ) -> "Captioner":
        """Of all that use `labels`, a run's figures come first, and so they check its keys."""
        require_columns(results, given or {})
        labels, names = labels_of(results, given), list(results.features["feature"])
        full = [*map(labels, names), *map(labels.with_unit, names)]
        shortened = dict(zip(full, text.fit_all(full, _LONGEST_NAME, 7.5), strict=True))
        return cls(results.record, language, labels, PageLayout(figure_style == "paper"), shortened)

    def __call__(self, key: str, /, **values: object) -> str:
        return say(self.language, key, **values)

    @property
    def per_class(self) -> bool:
        return self.record.output_kind == "per_class"

    @property
    def statistic(self) -> str:
        """The column of `pairs` that orders them, within the confirmed and within the others."""
        return ranking_statistic(self.record.rank_by)

    @property
    def output_words(self) -> str:
        return output_words(self.record, self.labels, self.language, self.output)

    def for_output(self, name: str) -> "Captioner":
        return replace(self, output=name)

    def name(self, feature: object, *, on_axis: bool = False) -> str:
        label = self.labels.with_unit(feature) if on_axis else self.labels(feature)
        return self.shortened.get(label, label)

    def named(self, table: pd.DataFrame, *, on_axis: bool = False) -> pd.DataFrame:
        """The table with its features as a figure names them."""
        renamed = {
            column: table[column].map(
                {name: self.name(name, on_axis=on_axis) for name in table[column].dropna().unique()}
            )
            for column in _NAME_COLUMNS
            if column in table
        }
        return table.assign(**renamed)

    def note(self, key: str, holds: object = True, /, **values: object) -> str:
        return self(f"note.{key}", **values) if holds else ""

    def places(self, **panels: range | int) -> dict[str, str]:
        """How a caption points at panels: by their place on screen, and their letters on paper."""
        if not self.layout.paper:
            return {place: self(f"place.{place}") for place in panels}
        numbers = {place: [at] if isinstance(at, int) else at for place, at in panels.items()}
        return {
            place: self("place.letters", letters=", ".join(ascii_lowercase[n] for n in at))
            for place, at in numbers.items()
        }

    def selection(self, kind: str, shown: int, total: int) -> str:
        """Which of the pairs or features a figure shows."""
        extent = "some" if shown < total else "all" if total > 1 else "only"
        return self(f"selection.{kind}.{extent}", shown=shown, total=total)

    def background_note(self) -> str:
        return self.note("background", rows=self.record.background_rows)

    def classes_note(self, shown: int) -> str:
        classes = len(self.record.outputs)
        return self.note("some_classes", shown < classes, shown=shown, classes=classes)

    def finish(
        self,
        name: str,
        canvas: Canvas,
        legend: LegendEntries,
        notes: list[str],
        subtitle: str = "",
        **values: object,
    ) -> Drawing:
        """Head the canvas and caption it. `values` fill the title and the first sentence."""
        title, output = self(f"title.{name}", **values), self.output_words
        key = "subtitle_response" if self.record.scale == "response" else "subtitle"
        canvas.finish([title, subtitle or self(key, output=output)], legend)
        sentences = [
            self("caption.title", title=title) if self.layout.paper else "",
            self(f"caption.{name}", output=output, **values),
            *notes,
            self.note("weighted", self.record.weighted and not subtitle),
        ]
        return Drawing(name, canvas, self("caption.space").join(filter(None, sentences)))
