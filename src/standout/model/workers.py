"""Running tasks in order, on this process's threads or on a Dask cluster."""

import functools
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from standout._settings import log, settings
from standout._version import __version__
from standout.errors import StandoutError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

QUIET_SECONDS = 1.0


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
    """Yield `work(task)` for each task. Unlike `Executor.map`, few outcomes wait in memory at a time."""
    threads = settings.threads
    with one_blas_thread():
        if threads == 1 or len(tasks) == 1:
            yield from map(work, tasks)
            return
        pool, pending = ThreadPoolExecutor(threads, "standout"), deque[Future[Outcome]]()
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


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
