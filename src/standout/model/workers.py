"""Running tasks in order, on this process's threads or on a Dask cluster."""

import functools
import os
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from standout._settings import log, settings
from standout._version import __version__
from standout.errors import StandoutError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

QUIET_SECONDS = 1.0
LARGEST_REUSED_BYTES = 2**24  # See M_MMAP_THRESHOLD in mallopt(3). More would only hold on to memory.


def cluster() -> Any:
    """The current `dask.distributed` client, or None."""
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


def progress(steps: Iterable[Task], total: int, label: str) -> Iterator[Task]:
    """Pass `steps` through, with a progress bar once they have taken long enough to deserve one."""
    steps, started = iter(steps), time.monotonic()
    for done, step in enumerate(steps, start=1):
        yield step
        if settings.verbose and time.monotonic() - started > QUIET_SECONDS and done < total / 2:
            from tqdm.auto import tqdm

            yield from tqdm(steps, desc=label, total=total, initial=done, leave=False, disable=None)


@functools.cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """For work that fills the cores by itself, or is too small to gain from more."""
    return _native_pools().limit(limits=1, user_api="blas")


def run(
    work: Callable[..., Outcome], load: Callable[[Task], tuple[Any, ...]], tasks: Sequence[Task], client: Any
) -> Iterator[Outcome]:
    """Yield `work(*load(task))` for each task. `load` always runs in this process, where the files are."""
    if client:
        return _on_cluster(work, load, tasks, client)
    return on_threads(lambda task: work(*load(task)), tasks)


def on_threads(work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
    """Yield `work(task)` for each task. The calling thread works too, rather than wait for the others."""
    threads = settings.threads
    _keep_freed_memory()
    with one_blas_thread():
        if threads == 1 or len(tasks) == 1:
            yield from map(work, tasks)
            return
        pool, pending = _pool(threads - 1, os.getpid()), deque[tuple[Task, Future[Outcome]]]()
        try:
            for task in tasks:
                pending.append((task, pool.submit(work, task)))
                if len(pending) > 2 * threads:  # This bounds memory.
                    yield _first_outcome(work, pending)
            while pending:
                yield _first_outcome(work, pending)
        except KeyboardInterrupt:  # It may have struck while one of the pool's locks was held.
            _pool.cache_clear()
            raise
        finally:
            wait([future for _, future in pending if not future.cancel()])


@functools.cache
def _keep_freed_memory() -> None:
    """glibc reuses freed arrays up to the size of the largest so far, and has larger ones mapped anew.

    Without this untouched one, page faults on each block's scratch arrays add half to a first call.
    """
    np.empty(LARGEST_REUSED_BYTES, np.uint8)


@functools.lru_cache(maxsize=1)
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """Starting threads takes as long as a small job. A forked `process` has none of its parent's."""
    return ThreadPoolExecutor(size, "standout")


def _first_outcome(work: Callable[[Task], Outcome], pending: deque[tuple[Task, Future[Outcome]]]) -> Outcome:
    """Until it is ready, take over the tasks that no thread has begun."""
    for place in range(len(pending)):
        task, future = pending[place]
        if pending[0][1].done():
            break
        if future.cancel():
            finished = Future[Outcome]()
            finished.set_result(work(task))
            pending[place] = task, finished
    outcome = pending[0][1].result()
    pending.popleft()
    return outcome


def _on_cluster(
    work: Callable[..., Outcome], load: Callable[[Task], tuple[Any, ...]], tasks: Sequence[Task], client: Any
) -> Iterator[Outcome]:
    import cloudpickle
    from dask import delayed

    # Unpacked inside a task, a function that a worker cannot import raises an error instead of killing it.
    unpacked = delayed(cloudpickle.loads, pure=False)(cloudpickle.dumps(work))

    def submit(task: Task) -> Any:
        with warnings.catch_warnings():
            # Values travel in the task, not by scatter, so that the scheduler can rerun it if a worker dies.
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.compute(unpacked(*load(task)))

    threads = sum(client.nthreads().values())
    if not threads:
        log.warning("The Dask cluster has no workers yet; waiting for one.")
    pending: deque[Any] = deque()
    try:
        for task in tasks:
            pending.append(submit(task))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except ImportError as error:
        raise StandoutError(f"Every Dask worker needs standout {__version__} installed: {error}") from error
    finally:
        for future in pending:
            future.cancel()
