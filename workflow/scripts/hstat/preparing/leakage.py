"""Finding features that give the target away, and so hide every other effect."""

import numpy as np
import pandas as pd

from hstat.preparing.formulas import determining_columns
from hstat.reading.options import Note

_NEARLY = 0.98
_SAMPLE = 5_000


@np.errstate(all="ignore")
def leaks(
    features: dict[str, pd.Series],
    left_out: pd.DataFrame,
    target: pd.Series,
    task: str,
    notes: list[Note],
) -> list[Note]:
    """`notes` with the cautions, and with the reason where the config left such a column out."""
    rows = np.random.default_rng(0).choice(len(target), min(len(target), _SAMPLE), replace=False)
    asked = {note.column for note in notes if note.decision in ("excluded", "not chosen")}
    sample = {name: values.iloc[rows] for name, values in features.items()}
    y = target.iloc[rows]
    found = determining_columns(sample, y)
    cautions = [Note("determines the target", name, detail=found[name]) for name in found]
    cautions += [note for note in _near_copies(sample, y, task) if note.column not in found]
    others = {str(name): left_out[name].iloc[rows] for name in left_out if name in asked}
    known = determining_columns(sample | others, y) if others else {}
    return cautions + [
        Note("gives the target away", note.column, detail=note.decision)
        if note.column in known and note.decision in ("excluded", "not chosen")
        else note
        for note in notes
    ]


def _near_copies(features: dict[str, pd.Series], target: pd.Series, task: str) -> list[Note]:
    labelled = task == "classification"
    y = pd.factorize(target)[0] if labelled else target.to_numpy()
    indicators = np.eye(y.max() + 1)[y] if labelled else y
    notes = []
    for name, values in features.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            score = _labels_explain(values.array.codes.astype(int) + 1, indicators)
        else:
            x = values.to_numpy()
            known = ~np.isnan(x)
            measure = _labels_explain if labelled else _correlation
            score = measure(y[known], x[known]) if known.sum() >= 10 else 0.0
        if score >= _NEARLY:
            notes.append(Note("nearly copies the target", name, detail=f"{score:.3f}"))
    return notes


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Pearson's or, for a copy on another scale such as the logarithm, Spearman's."""
    if not np.ptp(x) or not np.ptp(y):
        return 0.0
    linear = abs(np.corrcoef(x / np.ptp(x), y / np.ptp(y))[0, 1])
    if linear < 0.2:  # ranking thousands of unrelated columns would be slow
        return float(linear)
    return float(max(linear, abs(pd.Series(x).rank().corr(pd.Series(y).rank()))))


def _labels_explain(codes: np.ndarray, values: np.ndarray) -> float:
    """The correlation ratio. For classes' indicators, the root of Goodman and Kruskal's tau."""
    rows, groups, sizes = len(codes), len(np.unique(codes)), np.bincount(codes)
    if rows < 2 * groups or not np.ptp(values, axis=0).any():
        return 0.0
    centred = (values - values.mean(axis=0)).reshape(rows, -1) / np.ptp(values)
    between = sum((np.bincount(codes, each) ** 2 / sizes.clip(1)).sum() for each in centred.T)
    # Many small groups explain anything, so count the degrees of freedom.
    unexplained = (1 - between / (centred**2).sum()) * (rows - 1) / (rows - groups)
    return float(np.sqrt(max(0.0, 1 - unexplained)))
