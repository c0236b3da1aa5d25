"""A stage's figures: drawn on every core, written to disk, and listed."""

import gc
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from hstat import storage
from hstat.presentation.figures import style
from hstat.presentation.figures.canvas import file_content
from hstat.presentation.figures.captions import Captioner, Drawing

_LONGEST_NAME = 24
# A further process takes about as long to start as this many figures take to draw.
_FIGURES_A_PROCESS = 6
_MOST_REDRAWS = 3
_COLUMNS = ["name", "file", "data", "skipped", "caption", "feature_1", "feature_2"]


@dataclass(frozen=True)
class PlannedFigure:
    """A figure to draw. `draw` must survive pickling."""

    draw: Callable[[Captioner], Drawing]
    # The path without a suffix.
    stem: Path
    # The file that holds the figure's numbers, or a table to write beside it.
    data: Path | pd.DataFrame
    pair: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class _Picture:
    name: str
    caption: str
    by_suffix: dict[str, bytes]


def file_stem(number: int, total: int, *names: str) -> str:
    """A name that every file system takes. The number alone keeps it apart from the others."""
    words = [
        re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", name).casefold()).strip("-")
        for name in names
    ]
    # 24 characters of up to 3 bytes, for three names, stay under the usual limit of 255 bytes.
    short = [word.encode()[: 3 * _LONGEST_NAME].decode(errors="ignore") for word in words]
    parts = [f"{number:0{max(len(str(total)), 2)}}", *(word[:_LONGEST_NAME] for word in short)]
    return "_".join(filter(None, (part.strip("-") for part in parts)))


class FigureWriter:
    """Writes the figures of one stage, whose list goes to `figure_list`."""

    def __init__(self, figure_list: Path, captioner: Captioner, formats: Sequence[str]) -> None:
        self._list, self._captioner = figure_list, captioner
        # The report and the workbook need the PNG.
        self._formats = list(dict.fromkeys(["png", *formats]))
        self._entries: list[tuple[object, ...]] = []

    def draw(self, planned: Iterable[PlannedFigure], about: int, threads: int) -> None:
        """Draw `about` so many figures, each written when it is ready: there can be thousands.

        Matplotlib holds Python's lock, so further cores take further processes. This one draws
        too, whenever they are all busy, and it alone writes files.
        """
        helpers = min(threads - 1, about // _FIGURES_A_PROCESS)
        waiting: list[tuple[PlannedFigure, Future[_Picture]]] = []
        with ExitStack() as stack:
            if helpers:
                from joblib.externals.loky import ProcessPoolExecutor

                pool = stack.enter_context(ProcessPoolExecutor(helpers))
            for figure in planned:
                task = figure.draw, self._captioner, self._formats
                if sum(not picture.done() for _, picture in waiting) < 2 * helpers:
                    picture = pool.submit(_picture, *task)
                else:
                    picture = Future()
                    picture.set_result(_picture(*task))
                waiting.append((figure, picture))
                while waiting and waiting[0][1].done():
                    self._write(*waiting.pop(0))
            for figure, picture in waiting:
                self._write(figure, picture)

    def skip(self, name: str, reason: str) -> None:
        self._entries.append((name, "", "", True, reason, "", ""))

    def close(self) -> None:
        storage.write_table(pd.DataFrame(self._entries, columns=_COLUMNS), self._list)

    def _write(self, figure: PlannedFigure, coming: Future[_Picture]) -> None:
        picture, stem, data = coming.result(), figure.stem, figure.data
        if isinstance(data, pd.DataFrame):
            table, data = data, stem.with_name(f"{stem.name}.parquet")
            storage.write_table(table, data)
        for suffix, content in picture.by_suffix.items():
            path = stem.with_name(f"{stem.name}.{suffix}")
            with storage.atomic(path) as partial:
                partial.write_bytes(content)
            files = (each.relative_to(self._list.parent).as_posix() for each in (path, data))
            self._entries.append((picture.name, *files, False, picture.caption, *figure.pair))


def fitted(draw: Callable[[Captioner], Drawing], captioner: Captioner) -> Drawing:
    """For a paper, draw again until the figure has a journal's width: labels wrap to their room."""
    drawing = draw(captioner)
    for _ in range(_MOST_REDRAWS):
        if layout := drawing.canvas.better_layout():
            drawing = draw(replace(captioner, layout=layout))
    return drawing


def _picture(
    draw: Callable[[Captioner], Drawing], captioner: Captioner, formats: list[str]
) -> _Picture:
    with _one_collection(), style.for_print():
        drawing = fitted(draw, captioner)
        files = {suffix: file_content(drawing.canvas.figure, suffix) for suffix in formats}
        picture = _Picture(drawing.name, drawing.caption, files)
        del drawing
    return picture


@contextmanager
def _one_collection() -> Iterator[None]:
    """A figure is so many objects that Python would search all memory for garbage meanwhile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()
