"""Runs tasks on this computer's cores or on a Dask cluster, and gives their entries as they finish."""

import signal
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

from wavelens import _core
from wavelens.batch.task import Entry, Task

_THREAD_VARIABLES = "WAVELENS_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_IDLE_SECONDS = 60  # or the workers of a killed batch would wait for ever
_DIED = "its process died, perhaps for lack of memory; try fewer workers"


def run_locally(tasks: list[Task], workers: int | None) -> Iterator[Entry]:
    """The cores are shared out between the workers, and each worker's libraries keep to its share."""
    cores = _core.get_threads()
    if workers == 1 or len(tasks) <= 1:
        yield from (task.run() for task in tasks)
        return
    workers = min(workers or cores, len(tasks))
    waiting = tasks[::-1]
    while waiting:
        lost: list[Task] = []
        yield from _until_one_dies(waiting, lost, workers, max(cores // workers, 1))
        for task in lost:  # alone, so that only the guilty one dies again
            again: list[Task] = []
            yield from _until_one_dies([task], again, 1, cores)
            yield from (each.failed(_DIED) for each in again)


def _until_one_dies(waiting: list[Task], lost: list[Task], workers: int, threads: int) -> Iterator[Entry]:
    # Unlike multiprocessing, loky neither forks OpenMP's threads nor runs the user's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        workers,
        timeout=_IDLE_SECONDS,
        env=dict.fromkeys(_THREAD_VARIABLES, str(threads)),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),  # Ctrl-C is ours to handle
    )
    running: dict[Future[Entry], Task] = {}
    try:
        while waiting or running:
            while waiting and len(running) < 2 * workers:
                future = pool.submit(waiting[-1].run)
                running[future] = waiting.pop()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield future.result()
                del running[future]
    except BrokenExecutor:
        lost += running.values()
    finally:
        pool.shutdown(kill_workers=bool(running))


def run_on_cluster(tasks: list[Task], address: str) -> Iterator[Entry]:
    """Workers read and write the files themselves. Dask gives a dead worker's tasks to the others."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ValueError(
            "scheduler needs Dask; install wavelens with its extra, as in pip install '.[cluster]'"
        ) from None

    with Client(address, set_as_default=False) as client:
        slots: Counter[str] = Counter()
        for worker, count in client.nthreads().items():
            slots[_host(worker)] += count
        futures = {client.submit(_run_on_worker, task, dict(slots), pure=False): task for task in tasks}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:
                yield futures[future].failed(f"the cluster could not run it: {error!r}")


def _run_on_worker(task: Task, slots: dict[str, int]) -> Entry:
    """`slots` is how many tasks each host runs at once."""
    from distributed import get_worker

    cores = _core.available_cores()
    _core.set_threads(max(cores // slots.get(_host(get_worker().address), cores), 1))
    return task.finished() or task.run()


def _host(address: str) -> str:
    return address.rpartition(":")[0]
