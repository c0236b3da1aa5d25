"""One job, inside a worker: call its stage, then write its receipt."""

import importlib
import logging
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from hstat import storage
from hstat.errors import HstatError
from hstat.layout import RunFiles
from hstat.pipeline.imports import library_versions
from hstat.pipeline.orders import Order
from hstat.pipeline.receipts import Receipt, folder_of, read_record, receipt_path, signature
from hstat.pipeline.stage_table import layout_of, written_by

_log = logging.getLogger(__name__)
_TOP_PAIRS = 5


def execute(order: Order, threads: int) -> None:
    results_dir, key = Path(order.results_dir), tuple(order.key)
    folder = folder_of(results_dir, key)
    files = layout_of(order.stage, folder)
    written = written_by(order.stage, folder, order.settings)
    stage = importlib.import_module(f"hstat.stages.{order.stage}")
    _log.info("%s started under %s, with up to %d threads", "/".join(key), sys.executable, threads)
    started = time.perf_counter()
    with _receipt_withdrawn(receipt_path(results_dir, key), folder, written), _capped(threads):
        stage.run(folder if order.stage == "summary" else files, threads, **order.settings)
        if order.source and signature(Path(order.source)) != order.source_signature:
            raise HstatError(f"{order.source} changed during the run. Run the command again.")
    names = [path.relative_to(folder).as_posix() for path in written]
    receipt = Receipt(
        token=order.token,
        fingerprint=order.fingerprint,
        made_from={name: _token_of(results_dir, name) for name in order.after},
        files=names + (_pictures(written[0]) if order.stage in ("plots", "figures") else []),
        finished=datetime.now().astimezone().isoformat(timespec="seconds"),
        seconds=round(time.perf_counter() - started, 3),
        threads=threads,
        versions={
            "python": platform.python_version(),
            **library_versions(order.stage, order.settings.get("model_type")),
        },
        findings=_findings(order.stage, files),
    )
    storage.write_json(receipt, receipt_path(results_dir, key))
    _log.info("finished in %.2f s", receipt["seconds"])


@contextmanager
def _receipt_withdrawn(path: Path, folder: Path, written: list[Path]) -> Iterator[None]:
    """While a stage writes, its files are current for nobody.

    If it fails before it has written any, they are as good as before, and the receipt returns.
    """
    earlier = read_record(path) or {}
    watched = [*written, *(folder / name for name in earlier.get("files", ()))]
    before = list(map(signature, watched))
    aside = path.with_suffix(".withdrawn")
    if earlier:
        path.replace(aside)
    try:
        yield
    except Exception:
        if earlier and list(map(signature, watched)) == before:
            aside.replace(path)
        raise
    finally:
        aside.unlink(missing_ok=True)
        if list(map(signature, watched)) != before:
            RunFiles(folder).manifest.unlink(missing_ok=True)


@contextmanager
def _capped(threads: int) -> Iterator[None]:
    """A library that is loaded later starts with one thread: the launcher sees to that."""
    import pyarrow

    pyarrow.set_cpu_count(threads)
    pyarrow.set_io_thread_count(threads)
    with _thread_pools(len(sys.modules)).limit(limits=threads):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding them takes longer than a small job, so look again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _token_of(results_dir: Path, name: str) -> str:
    receipt = read_record(receipt_path(results_dir, tuple(name.split("/"))))
    return receipt["token"] if receipt else "missing"


def _pictures(figure_list: Path) -> list[str]:
    import pandas as pd

    listed = pd.read_parquet(figure_list, columns=["file", "data"]).to_numpy().ravel()
    return sorted({name for name in listed if name.startswith("plots/")})


def _findings(stage: str, files: Any) -> dict[str, Any]:
    """What Snakemake's process needs of the tables. It does not load pandas."""
    import pandas as pd

    if stage == "preprocess":
        from hstat.preparing.decisions import remarks

        return {"remarks": remarks(pd.read_parquet(files.preparation))}
    if stage == "overall":
        return {"pairs": len(pd.read_parquet(files.pair_list, columns=["feature_1"]))}
    if stage == "aggregate":
        from hstat.presentation.text.account import is_interaction

        metrics, top = pd.read_parquet(files.metrics), pd.read_parquet(files.pairs).head(_TOP_PAIRS)
        return {
            "top_pairs": top[is_interaction(top["share"])].to_dict("records"),
            "metrics": dict(zip(metrics["metric"], metrics["value"], strict=True)),
            "facts": storage.read_json(files.facts),
        }
    return {}
