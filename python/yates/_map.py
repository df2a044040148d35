"""``map``: a function of each batch, on threads or on Dask, in order and a bounded way ahead."""

import contextvars
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._native import BatchMaker

if TYPE_CHECKING:
    from distributed import Client

# What gives a batch's arguments. It makes the batch, unless that came from a server.
Batch = Callable[[], tuple[Any, ...]]
Result = TypeVar("Result")

# For each thread, so many batches or tasks are under way or wait for the caller.
_AHEAD = 4
# A task for Dask has as many batches as take about so long, or give results of so many bytes.
_TASK_SECONDS = 0.25
_TASK_BYTES = 8 << 20
_TASK_GROWTH = 8


@dataclass
class Job(Generic[Result]):
    """It is picklable, and holds all that is needed for any range of whole batches."""

    function: Callable[..., Result]
    batches: Callable[[range, int, BatchMaker], Iterator[Batch]]
    rows: int

    def results(
        self, indexes: range, threads: int, client: "Client | None", progress: bool
    ) -> Iterator[Result]:
        results = self._on_threads(indexes, threads) if client is None else self._on_dask(indexes, client)
        return _with_bar(results, indexes.stop - indexes.start, self.rows) if progress else results

    def _on_threads(self, indexes: range, threads: int) -> Generator[Result, None, None]:
        maker = BatchMaker()
        # The numbers of the batches that failed. Those before them still have their turn.
        failed: list[int] = []

        def call(number: int, batch: Batch) -> Any:
            if failed and min(failed) < number:
                return None
            try:
                return self.function(*batch())
            except BaseException:
                failed.append(number)
                raise

        pool = ThreadPoolExecutor(threads, "yates-map")
        # Settings such as `numpy.errstate` live in the context.
        futures = (
            pool.submit(contextvars.copy_context().run, call, number, batch)
            for number, batch in enumerate(self.batches(indexes, self.rows, maker))
        )
        under_way: deque[Future[Result]] = deque()
        process, is_interrupted = os.getpid(), False
        try:
            while True:
                if os.getpid() != process:
                    raise RuntimeError(
                        "this map began before a fork, which left its threads behind: begin another"
                    )
                under_way.extend(islice(futures, _AHEAD * threads - len(under_way)))
                if not under_way:
                    return
                yield under_way.popleft().result()
        except KeyboardInterrupt:
            is_interrupted = True
            raise
        finally:
            maker.stop()
            # A call of the function can't be cut short, and Ctrl-C shouldn't wait for it.
            if os.getpid() == process:
                pool.shutdown(wait=not is_interrupted, cancel_futures=True)

    def _on_dask(self, indexes: range, client: "Client") -> Generator[Result, None, None]:
        # One task holds the job, so it is sent once, and again if its worker dies.
        shared = client.submit(_same, self, pure=False)
        under_way: deque[Any] = deque()
        task_batches, most_tasks, counted_at = 1, 0, 0.0
        try:
            while indexes or under_way:
                # Workers come and go.
                if not most_tasks or time.monotonic() > counted_at + 1:
                    most_tasks = _AHEAD * max(sum(client.nthreads().values()), 1)
                    counted_at = time.monotonic()
                while indexes and len(under_way) < most_tasks:
                    part, indexes = indexes[: task_batches * self.rows], indexes[task_batches * self.rows :]
                    under_way.append(client.submit(_map_task, shared, part, pure=False))
                results, task_batches = under_way[0].result()
                under_way.popleft()
                yield from results
        finally:
            if client.status == "running":
                client.cancel([shared, *under_way])


def _same(job: Job[Result]) -> Job[Result]:
    return job


def _map_task(job: Job[Result], indexes: range) -> tuple[list[Result], int]:
    """The results, and how many batches would make a good task. That changes no result."""
    from dask.sizeof import sizeof

    began = time.perf_counter()
    results = [job.function(*batch()) for batch in job.batches(indexes, job.rows, BatchMaker())]
    share = max(
        (time.perf_counter() - began) / _TASK_SECONDS, sizeof(results) / _TASK_BYTES, 1 / _TASK_GROWTH
    )
    return results, max(int(len(results) / share), 1)


def _with_bar(results: Generator[Result, None, None], total: int, rows: int) -> Iterator[Result]:
    from tqdm.auto import tqdm

    with closing(results), tqdm(total=total, unit="row", unit_scale=True) as bar:
        for number, result in enumerate(results):
            bar.update(min(rows, total - number * rows))
            yield result
