"""How kernels are compiled, and what that takes from numba beyond its documented options."""

import importlib
import re
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from hstat.engine import compiled
from hstat.engine.compiled import inner_kernel, kernel


def without_a_file(source):
    scope = {"np": np}
    exec(compile(source, "nowhere.py", "exec"), scope)
    return scope["work"]


def test_a_kernel_runs_where_no_cache_can_be_written():
    # numba finds no folder for a function without a source file, as for one in a read-only folder.
    assert kernel(without_a_file("def work(x): return 2 * x"))(21) == 42


def test_kernels_run_without_numbas_runtime():
    first = kernel(without_a_file("def work(x): return x[1:][0]"))
    assert first(np.arange(3)) == 1
    with pytest.raises(numba.NumbaError, match=r"NRT|Only accept returning"):
        kernel(without_a_file("def work(x): return np.ones(x)"))(3)


def test_an_inner_kernel_is_compiled_without_wrappers():
    inner = inner_kernel(without_a_file("def work(x): return 2 * x"))
    inner.compile((numba.int64,))
    code = inner.inspect_llvm(inner.signatures[0])
    assert len(re.findall("^define", code, re.MULTILINE)) == 1


def test_a_change_of_the_shared_code_renews_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "one_kernel.py").write_text("def work(x): return 2 * x")

    def is_loaded_from_the_cache(shared_code):
        monkeypatch.setattr(compiled, "_SHARED_CODE", shared_code)
        monkeypatch.delitem(sys.modules, "one_kernel", raising=False)
        work = kernel(importlib.import_module("one_kernel").work)
        assert work(21) == 42
        return bool(work.stats.cache_hits)

    assert [is_loaded_from_the_cache(code) for code in ("_a", "_a", "_b")] == [False, True, False]


def test_every_inner_kernel_that_other_files_can_call_is_shared_code():
    files = Path(compiled.__file__).parents[1].rglob("*.py")
    public = re.compile(r"^@(inner_kernel|intrinsic|register_jitable)\ndef [a-z]", re.MULTILINE)
    found = {file.stem for file in files if public.search(file.read_text(encoding="utf-8"))}
    assert "frames" in found
    assert found <= set(compiled._SHARED)
