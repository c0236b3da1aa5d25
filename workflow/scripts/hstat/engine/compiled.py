"""How kernels are compiled and run: cached, without the GIL, under a thread pool."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Task = TypeVar("Task")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels only fill arrays that they are given. Without numba's runtime (`_nrt`), a slice of one
# costs no reference counting.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Function) -> Function:
    return numba.njit(**_OPTIONS)(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered into vector lanes. NaN keeps its meaning."""
    return numba.njit(**_OPTIONS, fastmath={"reassoc"})(function)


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


def map_in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> list[Result]:
    """For many short tasks: each thread takes the next one itself, without a future for each."""
    numbered = list(enumerate(tasks))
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
