"""How the Python benchmarks time their rivals. Import it before numpy, so that all run on one thread."""

import os
import resource
import timeit
from collections.abc import Callable, Sequence

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

HEADER = "| work | Yates | compared with | its time | × |\n| --- | --- | --- | --- | --- |"


def best_times(ways: Sequence[Callable[[], object]], rounds: int = 4, repeat: int = 2) -> list[float]:
    """They take turns. The first call of each turn warms the cache."""
    times = [[min(timeit.repeat(way, number=1, repeat=repeat)) for way in ways] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def print_row(name: str, our_time: float, peer: str, peer_time: float) -> None:
    print(
        f"| {name} | {our_time:.3g} s | {peer} | {peer_time:.2f} s | {peer_time / our_time:.3g} |", flush=True
    )


def race(name: str, ours: Callable[[], object], peer: str, ways: Sequence[Callable[[], object]]) -> None:
    """Holds our best time against that of the peer's fastest way."""
    our_time, *peer_times = best_times([ours, *ways])
    print_row(name, our_time, peer, min(peer_times))


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
