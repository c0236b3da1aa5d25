"""The typed records are the JSON files, key for key."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from hstat.records import AnalysisRecord, DatasetRecord, OutputRecord, TrainingRecord
from hstat.storage import read_json
from runs import finished_run


def test_each_file_is_read_whole_and_with_its_inner_records(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["a", "b"])
    files = finished_run(tmp_path, frame.assign(y=frame.a * frame.b), "y")
    for kind, path in (
        (DatasetRecord, files.dataset.record),
        (TrainingRecord, files.training),
        (OutputRecord, files.output),
        (AnalysisRecord, files.record),
    ):
        assert asdict(kind.read(path)) == read_json(path)
    record = AnalysisRecord.read(files.record)
    assert (record.test.pairs, record.dependence.units, record.reference.metric) == (1, 80, "r2")
    assert record.prediction_reason is None
