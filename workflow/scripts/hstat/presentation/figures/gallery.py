"""A stage's figures on disk: their names, their list, and the removal of earlier ones."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hstat import storage
from hstat.presentation.figures.captions import Drawing
from hstat.presentation.figures.sheet import save

_LONGEST_NAME = 24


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


class Gallery:
    """Writes the figures of one stage, whose list goes to `figure_list`.

    A ledger notes each file before it is written. So the files of earlier settings, or of a run
    that was killed, can be removed without touching anything that a user or another stage put
    there. The list cannot serve for that: Snakemake deletes it before the stage starts.
    """

    def __init__(self, figure_list: Path, formats: Sequence[str]) -> None:
        self._list = figure_list
        self._folder = figure_list.parent
        self._ledger = figure_list.with_name(f".{figure_list.stem}.ledger")
        # The report and the workbook need the PNG.
        self._formats = list(dict.fromkeys(["png", *formats]))
        self._entries: list[tuple[str, str, str, bool, str]] = []
        self._written: list[str] = []

    def add(self, drawing: Drawing, stem: Path, data: Path | pd.DataFrame) -> None:
        """`data` is the file that holds the figure's numbers, or a table to write beside it."""
        if isinstance(data, pd.DataFrame):
            table, data = data, self._claim(stem.with_name(f"{stem.name}.parquet"))
            storage.write_table(table, data)
        for suffix in self._formats:
            path = self._claim(stem.with_name(f"{stem.name}.{suffix}"))
            with storage.atomic(path) as partial:
                save(drawing.figure, partial)
            files = self._relative(path), self._relative(data)
            self._entries.append((drawing.name, *files, False, drawing.caption))

    def skip(self, name: str, reason: str) -> None:
        self._entries.append((name, "", "", True, reason))

    def close(self) -> None:
        """Remove the files of earlier runs, and write the list."""
        noted = set(self._ledger.read_text(encoding="utf-8").split("\n"))
        for name in noted.difference(self._written, [""]):
            # A ledger comes along with copied results, so it is not trusted to point elsewhere.
            path = self._folder / name
            if path.resolve().is_relative_to((self._folder / "plots").resolve()):
                path.unlink(missing_ok=True)
        storage.write_text("".join(f"{name}\n" for name in self._written), self._ledger)
        columns = ["name", "file", "data", "skipped", "caption"]
        storage.write_table(pd.DataFrame(self._entries, columns=columns), self._list)

    def _claim(self, path: Path) -> Path:
        self._written.append(self._relative(path))
        with self._ledger.open("a", encoding="utf-8") as ledger:
            ledger.write(f"{self._written[-1]}\n")
        return path

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()
