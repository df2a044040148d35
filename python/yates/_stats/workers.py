"""Where the parts of a test run: here, or on Dask's workers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from distributed import Client

# The most parts that are handed out at once: tasks for Dask, and steps of the progress bar.
MAX_PARTS = 200

_Result = TypeVar("_Result", covariant=True)


class Work(Protocol[_Result]):
    """It is picklable, and holds all that it needs for any range of resamples."""

    def of_range(self, indexes: range) -> _Result: ...


class Workers:
    """A context. Leaving it cancels what Dask hasn't finished, and closes the progress bar."""

    def __init__(self, client: "Client | None", progress: bool, resamples: int) -> None:
        self._client = client
        self._futures: list[Any] = []
        self._bar = None
        if progress:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=resamples, unit="resample", unit_scale=True)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._client is not None:
            self._client.cancel(self._futures)
        if self._bar is not None:
            self._bar.close()

    def map(self, work: Work[_Result], parts: list[range]) -> Iterator[_Result]:
        """The result for each range of resamples, in order."""
        results: Iterator[_Result] = map(work.of_range, parts)
        if self._client is not None:
            from dask.delayed import delayed

            # One task holds the data, so it is sent once, and again if its worker dies.
            shared = delayed(work, traverse=False)
            tasks = [shared.of_range(part) for part in parts]
            self._futures = self._client.compute(tasks, optimize_graph=False)
            results = (future.result() for future in self._futures)
        for part, result in zip(parts, results, strict=True):
            yield result
            if self._bar is not None:
                self._bar.update(len(part))
