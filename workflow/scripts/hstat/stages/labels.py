"""Match the config's `labels` to the columns. As a stage of its own, a new label refits nothing."""

from collections.abc import Mapping

import pyarrow.parquet as pq

from hstat import storage
from hstat.errors import HstatError, listed
from hstat.layout import DatasetFiles
from hstat.reading.names import matches


def run(files: DatasetFiles, threads: int, *, labels: Mapping[str, str] | None = None) -> None:
    facts = storage.read_json(files.facts)
    names = [*facts["feature_groups"], *facts["features"], *pq.read_schema(files.raw).names]
    known, matched = dict.fromkeys(names), {}
    for name, label in (labels or {}).items():
        if len(found := matches(name, known)) != 1:
            raise HstatError(
                f"{facts['path']}: {name!r} in `labels` is none of {listed(known, 30)}. "
                "Spell it as there."
            )
        matched[found[0]] = label
    storage.write_json(matched, files.labels)
