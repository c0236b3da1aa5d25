"""The pipeline's report, for a model in memory."""

import html
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from hstat import storage
from hstat.api.analysis import analyse
from hstat.api.docstrings import documented
from hstat.api.in_memory import run_stages, settings_for
from hstat.arrays import unused_name
from hstat.errors import HstatError, require_choice
from hstat.models.output import explain
from hstat.presentation.labels import require_names
from hstat.presentation.language import LANGUAGES
from hstat.presentation.report import report_page
from hstat.presentation.results import Results
from hstat.presentation.text.described_run import DescribedRun
from hstat.statistics.pairwise import RANKINGS

_MARK = b'<meta name="generator" content="hstat">'


@dataclass(frozen=True)
class Report:
    """A written report. It serves as a path, and a notebook shows it as the page."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        # Without a base, the links within the page would load the notebook's own address.
        page = self.path.read_text(encoding="utf-8")
        page = html.escape(page.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe srcdoc="{page}" style="width: 100%; height: 800px; border: 0"></iframe>'


@documented
def report(
    model: Any,
    X: Any,
    *,
    y: Any = None,
    path: str | os.PathLike[str] = "report.html",
    language: str = "en",
    labels: Mapping[str, str] | None = None,
    top_k_pairs: int = 10,
    groups: Any = None,
    time: Any = None,
    dependence: str = "auto",
    rank_by: str = "evidence",
    max_pair_features: int | str | None = "auto",
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> Report:
    """Write the page that says which features interact, how strongly, and whether it is real.

    Parameters
    ----------
    $model_and_X
    y : array of shape (rows,), optional
        The target. Without it, the pairs are not tested and the model is not scored.
    path : str or Path, default "report.html"
        The file to write. An earlier report is replaced, but no other file.
    language : "en" or "zh", default "en"
    labels : dict, optional
        By column, the name that readers see, as in ``{"pm25": "PM2.5 (μg/m³)"}``.
    top_k_pairs : int, default 10
        How many pairs the figures and the text cover.
    groups, time, dependence, rank_by, max_pair_features
        As in `hstat.pairwise`.
    $options

    Returns
    -------
    Report
        Its `path` is the file. As the last line of a notebook's cell, it shows the page.

    Examples
    --------
    $example
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = hstat.report(model, X, y=y, path=pathlib.Path(folder, "report.html"))
    ...     "One interaction was confirmed" in page.path.read_text(encoding="utf-8")
    True
    """
    require_choice("language", language, LANGUAGES)
    require_choice("rank_by", rank_by, RANKINGS)
    if not isinstance(top_k_pairs, int) or top_k_pairs < 1:
        raise HstatError(f"`top_k_pairs` is {top_k_pairs!r}. Give a whole number, 1 or more.")
    path = Path(path).expanduser().absolute()
    _require_replaceable(path)
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    model, X = _with_text_names(model, X)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    if analysis.features.shape[1] < 2:
        raise HstatError("An interaction needs two features, and X has one only.")
    name = getattr(y, "name", None)
    target_name = unused_name("y" if name is None else str(name), analysis.X.columns)
    labels = {str(column): str(label) for column, label in (labels or {}).items()}
    require_names(labels, [*analysis.X.columns, *analysis.features.columns, target_name])
    target = evidence = None
    if y is not None:
        target = analysis.target(y).rename(target_name)
        named = analysis.output.model.for_target(target)
        choices = {"scale": scale, "multiclass": multiclass, "positive_class": positive_class}
        output = explain(named, analysis.X, **choices, groups=analysis.output.groups)
        analysis = replace(analysis, output=output)
        evidence = analysis.evidence(y, groups, time, dependence)
    settings = settings_for(
        analysis,
        labels=labels,
        rank_by=rank_by,
        max_pair_features=max_pair_features,
        top_k_pairs=top_k_pairs,
        language=language,
    )
    with tempfile.TemporaryDirectory() as folder:
        files = run_stages(Path(folder), analysis.for_headline(), target, evidence, settings)
        page = report_page(DescribedRun(Results(files), settings, top_k_pairs, language), links={})
    try:
        storage.write_text(page, path)
    except OSError as error:
        raise HstatError(
            f"{path} could not be written ({error.strerror}). Give another `path`."
        ) from None
    return Report(path)


def _with_text_names(model: Any, X: Any) -> tuple[Any, Any]:
    """Result tables name features by text. Estimators keep no other names, but a function may."""
    if not isinstance(X, pd.DataFrame) or all(isinstance(name, str) for name in X.columns):
        return model, X
    renamed = X.set_axis([str(name) for name in X.columns], axis=1)
    if callable(model) and not hasattr(model, "predict"):
        return lambda rows: model(rows.set_axis(X.columns, axis=1)), renamed
    return model, renamed


def _require_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if _MARK in file.read(1000):
                return
    if path.exists():
        raise HstatError(f"{path} exists, and is no report of hstat. Give another `path`.")
