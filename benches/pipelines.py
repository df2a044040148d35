"""Prints the tables of pipelines.

Name sections to run only those: map, duckdb, parquet and memory.
It needs the `yates` command on PATH, and numba, DuckDB and pyarrow. Every rival has two threads.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numba
import numpy as np
import pyarrow.parquet
from numpy.typing import NDArray

import yates

THREADS = 2
ROWS = 10_000_000
DEALS = 5_000_000
ROUNDS = 7

Way = Callable[[], object]
# numba has no types, so its functions can't say what they return.
compiled: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(nogil=True)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(way: Way) -> tuple[float, float]:
    clock, cpu = time.perf_counter(), cpu_seconds()
    way()
    return time.perf_counter() - clock, cpu_seconds() - cpu


def race(ours: tuple[str, Way], peers: dict[str, Sequence[Way]]) -> None:
    """They take turns. Each keeps the best times of its best way."""
    rivals = {ours[0]: [ours[1]], **peers}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in rivals}
    for _ in range(ROUNDS):
        for name, ways in rivals.items():
            times[name] += map(timed, ways)
    best = {name: np.min(each, axis=0) for name, each in times.items()}
    for name, (clock, cpu) in best.items():
        ratios = " | ".join(f"{ratio:.2f}" for ratio in best[name] / best[ours[0]])
        print(f"| {name} | {clock:.3f} s | {cpu:.3f} s | {ratios} |", flush=True)


@compiled
def longest_rise(row: NDArray[Any]) -> Any:
    """Patience sorting, with a bit for the top of each pile."""
    tops = piles = np.int64(0)
    for value in row:
        card = 1 << np.int64(value)
        piles += tops < card
        # The borrow takes away the next higher top.
        tops = tops & (tops - card) | card
    return piles


@compiled
def total_rise(rows: NDArray[Any]) -> Any:
    total = 0
    for number in range(len(rows)):
        total += longest_rise(rows[number])
    return total


@compiled
def total_rise_of_own_shuffles(seed: int, count: int) -> Any:
    """SplitMix64, two dice to a word. It rejects no word, as fairness would need, and resets no row."""
    row, state, total = np.arange(52).astype(np.uint32), np.uint64(seed) << np.uint64(32), 0
    for _ in range(count):
        for left in range(52, 0, -2):
            state += np.uint64(0x9E3779B97F4A7C15)
            word = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            word ^= word >> np.uint64(31)
            for half, bound in ((word >> np.uint64(32), left), (word & np.uint64(0xFFFFFFFF), left - 1)):
                last, target = np.uint64(bound - 1), half * np.uint64(bound) >> np.uint64(32)
                row[last], row[target] = row[target], row[last]
        total += longest_rise(row)
    return total


def on_pool(total_of: Callable[[int, int], int], rows: int) -> int:
    with ThreadPoolExecutor(THREADS) as pool:
        return sum(pool.map(lambda start: total_of(start, min(rows, ROWS - start)), range(0, ROWS, rows)))


def bench_map(_: Path) -> None:
    perms = yates.Permutations(52, seed=1, dtype=np.uint8, threads=THREADS)

    def of_slice(start: int, count: int) -> Any:
        return total_rise(perms[start : start + count])

    total = sum(perms.map(total_rise, ROWS))
    assert total == on_pool(of_slice, 1 << 16)
    assert abs(on_pool(total_rise_of_own_shuffles, 1 << 16) / total - 1) < 1e-3
    peers: dict[str, Sequence[Way]] = {
        "a thread pool by hand": [partial(on_pool, of_slice, 1 << power) for power in (12, 13, 15, 17)],
        "a shuffle in numba": [partial(on_pool, total_rise_of_own_shuffles, 1 << 17)],
        "a loop over `batches`": [lambda: sum(map(total_rise, perms.batches(ROWS)))],
    }
    race(("`map`, 10^7 rows of 52", lambda: sum(perms.map(total_rise, ROWS))), peers)


def deal(count: int, path: Path | str) -> list[str]:
    return f"yates deal holdem -n {count} --seed 1 --threads {THREADS} -o {path}".split()


def bench_duckdb(folder: Path) -> None:
    database = duckdb.connect(config={"threads": THREADS})

    def through_arrow(condition: str) -> object:
        database.register("deals", yates.Deals("holdem", seed=1, threads=THREADS).to_arrow(DEALS))
        return database.sql(f"select count(*) from deals where {condition}").fetchall()

    def through_csv(condition: str) -> object:
        subprocess.run(deal(DEALS, folder / "deals.csv"), check=True)
        return database.sql(f"select count(*) from '{folder}/deals.csv' where {condition}").fetchall()

    for name, by_card, by_hand in [
        ("one hand", "p1_1 = 'As' and p1_2 = 'Ah'", "p1 = 'As Ah'"),
        ("pairs, by their letters", "p1_1[1] = p1_2[1]", "p1[1] = p1[4]"),
    ]:
        ours, peer = partial(through_arrow, by_card), partial(through_csv, by_hand)
        assert ours() == peer()
        race((f"5 million deals by `to_arrow`: DuckDB counts {name}", ours), {"through our CSV": [peer]})


def bench_parquet(folder: Path) -> None:
    table = yates.Deals("holdem", seed=1).to_arrow(DEALS).read_all()
    write = partial(pyarrow.parquet.write_table, table, folder / "peer.parquet", compression="none")
    like_ours = {
        "use_dictionary": table.column_names[1:],
        "write_statistics": ["index"],
        "column_encoding": {"index": "DELTA_BINARY_PACKED"},
    }
    race(
        ("those as Parquet", partial(subprocess.run, deal(DEALS, folder / "deals.parquet"), check=True)),
        {"pyarrow, from a ready table": [write, partial(write, **like_ours)]},
    )


def peak_mib(command: list[str]) -> float:
    # A child's own figure would begin at the size of this process.
    script = (
        "import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-Sc", script, *command])) / 1024


def bench_memory(_: Path) -> None:
    def python(job: str) -> Callable[[int], list[str]]:
        return lambda count: [sys.executable, "-c", f"import yates; count = {count}; {job}"]

    deals = "yates.Deals('holdem', seed=1).to_arrow(count)"
    jobs: dict[str, Callable[[int], list[str]]] = {
        "`map`": python("sum(yates.Permutations(52, seed=1).map(len, count))"),
        "`to_arrow`": python(f"sum(map(len, {deals}))"),
        "that in DuckDB": python(
            f"import duckdb; d = {deals}; duckdb.sql('select max(p1_1) from d').fetchall()"
        ),
        "Parquet": lambda count: [*deal(count, os.devnull), "--format", "parquet"],
    }
    print("\n| peak memory | 10^7 rows | 10^8 rows |\n| --- | --- | --- |")
    for name, command in jobs.items():
        print(
            f"| {name} | {peak_mib(command(10**7)):.0f} MiB | {peak_mib(command(10**8)):.0f} MiB |",
            flush=True,
        )


def main() -> None:
    sections = {"map": bench_map, "duckdb": bench_duckdb, "parquet": bench_parquet, "memory": bench_memory}
    print("| way | by the clock | CPU | × by the clock | × CPU |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or sections:
            sections[name](Path(folder))


if __name__ == "__main__":
    main()
