"""Spread tasks over joblib's workers when that pays, with a progress bar on long work."""

import multiprocessing
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from math import ceil
from typing import Any

from pipeline.errors import PipelineError, whole

# Workers take up to a second to start and import, so less work than this stays in one process.
SECONDS_WORTH_SPREADING = 2.5
SECONDS_TO_MEASURE = 0.1
FEW_TRIALS = 5_000  # below this, compiling a likelihood takes longer than fitting a fold
MANY_TRIALS = 20_000  # above this, workers are renewed between folds
SECONDS_BEFORE_PROGRESS, SECONDS_BETWEEN_LOG_LINES = 1.0, 5.0


def spread[Result](
    work: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    count: int,
    jobs: int | None,
    label: str,
    long: bool = False,
    prepare: Callable[[], None] | None = None,
) -> Iterator[Result]:
    """Yield `work(*task)` for each of `count` tasks, in order, drawing tasks only as needed.

    With `jobs=None`, a surrounding `joblib.parallel_config` decides. Without one, the first
    tasks are timed, and the rest go to every usable core if they look long enough. Work that
    is known to be `long` goes there at once. Each local worker calls `prepare` as it starts, and
    is replaced before any work that does not ask for the same.
    """
    if _checked(jobs) is None:
        jobs = _configured_jobs() or (-1 if long else None)
    results = _results(work, iter(tasks), count, jobs, prepare)
    in_worker = multiprocessing.parent_process() is not None  # its bar would garble the main one
    return results if count < 2 or in_worker else iter(progress_bar(label, count, results))


def spread_afresh[Result](
    work: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    jobs: int | None,
    label: str,
    at_once: int = 1,
) -> Iterator[Result]:
    """The same for tasks that take much memory, which a worker would keep, as it does JAX.

    Workers are renewed after each round: the least multiple of `at_once` tasks that busies all.
    """
    tasks, size = iter(tasks), ceil(worker_count(jobs) / at_once) * at_once
    while some := list(islice(tasks, size)):
        yield from spread(work, some, len(some), jobs, label, long=True)
        if jobs != 1:
            _dismiss_workers()


def _checked(jobs: int | None) -> int | None:
    """A negative number counts back from all the cores, as in joblib."""
    if jobs is not None and not whole(jobs, "jobs", -1024, 1024):
        raise PipelineError("jobs must not be 0; give 1 for this process alone")
    return jobs


def progress_bar(label: str, count: int, items: Iterable[Any] | None = None) -> Any:
    """It appears once work has proved long. A log, which cannot be redrawn, gets fewer updates."""
    from tqdm import tqdm

    seconds = SECONDS_BEFORE_PROGRESS if sys.stderr.isatty() else SECONDS_BETWEEN_LOG_LINES
    pause = 0.1 if sys.stderr.isatty() else seconds
    return tqdm(items, label, count, leave=False, delay=seconds, mininterval=pause, maxinterval=30)


def _results[Result](
    work: Callable[..., Result],
    tasks: Iterator[tuple[Any, ...]],
    count: int,
    jobs: int | None,
    prepare: Callable[[], None] | None,
) -> Iterator[Result]:
    done, seconds = 0, 0.0
    while jobs is None and done < count:
        for task in islice(tasks, 1):
            start = time.perf_counter()
            result = work(*task)
            seconds += time.perf_counter() - start
            yield result
        done += 1
        if seconds > SECONDS_TO_MEASURE and seconds / done * (count - done) > (
            SECONDS_WORTH_SPREADING
        ):
            jobs = -1  # joblib counts the cores that affinity and cgroups allow
    if jobs == 1 or count - done < 2:
        yield from (work(*task) for task in tasks)
        return
    from joblib import Parallel, delayed
    from joblib.parallel import MultiprocessingBackend, get_active_backend

    backend: Any = get_active_backend()[0]
    if isinstance(backend, MultiprocessingBackend):  # it may fork, which threaded code cannot bear
        backend = "loky"
    if prepare:  # an idle worker would prepare in vain
        jobs = min(worker_count(jobs), count - done)
    results_as = "generator" if getattr(backend, "supports_return_generator", True) else "list"
    workers = Parallel(
        jobs, backend, results_as, batch_size=1, max_nbytes=None, initializer=prepare
    )
    # Dask parks large arguments on one worker, and loses them with it. Bound ones are resent.
    # loky replaces a worker whose memory has grown, as importing JAX makes it. That is harmless.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    yield from workers(delayed(partial(work, *task))() for task in tasks)


def worker_count(jobs: int | None) -> int:
    """How many workers `spread` gives to long work."""
    from joblib import effective_n_jobs

    return effective_n_jobs(_checked(jobs) or _configured_jobs() or -1)


def _dismiss_workers() -> None:
    if workers_are_local():
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor(reuse=True).shutdown()


def may_leave_process(users_object: object, jobs: int | None) -> bool:
    """Only if the user asked for workers, and it can be pickled. Timing never decides that."""
    if (_configured_jobs() if jobs is None else jobs) in (None, 1):
        return False
    import cloudpickle

    try:
        cloudpickle.dumps(users_object)
    except Exception:  # pickling runs the user's code, which may raise anything
        return False
    return True


def workers_are_local() -> bool:
    """False under a `parallel_config`, whose workers may have another disk."""
    return _configured_jobs() is None


def _configured_jobs() -> int | None:
    if "joblib" not in sys.modules:  # nobody can have configured it, and it is slow to import
        return None
    from joblib.parallel import get_active_backend

    backend, jobs = get_active_backend()
    return backend.default_n_jobs if jobs is None and backend.default_n_jobs != 1 else jobs
