"""How kernels are compiled and run: cached, without the GIL, under a thread pool."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numba
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")
Arrays = TypeVar("Arrays", bound=Iterable[Any])
Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = ("bits", "compiled", "frames", "lines", "paths", "spreading", "tallies", "workspace")
# Kernels only fill arrays that they are given. Without numba's runtime (`_nrt`), a slice of one
# costs no reference counting. That option has no public name, so a test pins it.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


# numba renews a cached kernel only when its own file changes, and these are compiled into others.
_SHARED_CODE = "_" + format(
    crc32(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SHARED)), "x"
)


def kernel(function: Function) -> Function:
    return _compiled(function)


def inner_kernel(function: Function) -> Function:
    """For other kernels to call. A real call would copy every array's description."""
    return _compiled(function, cache=False, no_cpython_wrapper=True, forceinline=True)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered into vector lanes. NaN keeps its meaning."""
    return _compiled(function, fastmath={"reassoc"})


def _compiled(function: Function, **options: Any) -> Function:
    function.__qualname__ += _SHARED_CODE  # numba names its cache files by this
    options = _OPTIONS | options
    try:
        return numba.njit(**options)(function)
    except RuntimeError:  # numba finds no folder that it may write its cache to
        options["cache"] = False
        return numba.njit(**options)(function)


def one_blas_thread() -> AbstractContextManager[Any]:
    """After a call, BLAS's own threads spin for a while, on the cores that the kernels need."""
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    """Results in the order of the tasks, with few of them held at a time."""
    if threads == 1:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def added_up(results: Iterator[Arrays]) -> Arrays:
    """Add each result's arrays to the first one's, in order."""
    totals = next(results)
    for arrays in results:
        for total, more in zip(totals, arrays, strict=True):
            total += more
    return totals


def map_in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> list[Result]:
    """For many short tasks: each thread takes the next one itself, without a future for each."""
    numbered = list(enumerate(tasks))
    if min(threads, len(numbered)) <= 1:
        return [work(task) for _, task in numbered]
    results: list[Any] = [None] * len(numbered)
    waiting = iter(numbered)

    def drain() -> None:
        try:
            for place, task in waiting:
                results[place] = work(task)
        finally:
            deque(waiting, maxlen=0)  # after an error or Ctrl-C, the other threads stop too

    with ThreadPoolExecutor(threads) as pool:
        helpers = [pool.submit(drain) for _ in range(min(threads, len(numbered)) - 1)]
        drain()
    for helper in helpers:
        helper.result()
    return results
