"""`map`: the same results everywhere, a bounded way ahead, and stopped by errors and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time

import cloudpickle
import numpy as np
import pytest

from yates import Deals, Permutations, new_key

FAR = 2**63 + 12_345
STRONG = "hcp(north) >= 22"

# Dask's workers can't import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def listed(*arrays):
    return [array.tolist() for array in arrays]


def roots(rows):
    """A sum of floats, whose last bits show where the batches were cut."""
    return len(rows), float(np.sqrt(rows[:, 0] + 0.1).sum())


@pytest.mark.parametrize("threads", [1, 2])
def test_each_batch_is_a_slice_of_the_table(server, threads):
    perms = Permutations(7, seed=1, first=1, dtype=np.int16, threads=threads, server=server)
    batches = list(perms.map(lambda rows: rows, 2500, start=FAR, rows=1000))
    assert [(len(rows), rows.dtype) for rows in batches] == [
        (1000, np.int16),
        (1000, np.int16),
        (500, np.int16),
    ]
    assert np.array_equal(np.concatenate(batches), perms[FAR : FAR + 2500])
    assert list(perms.map(len, 0)) == []


def test_deals_stop_at_their_count_or_their_end(server):
    deals = Deals("holdem", key=new_key(), end=25, server=server)
    assert list(deals.map(listed, rows=10)) == [listed(deals[at : at + 10]) for at in (0, 10, 20)]
    assert list(deals.map(len, 12, start=20, rows=4)) == [4, 1]
    assert list(deals.map(len, 3)) == [3]


@pytest.mark.parametrize("rows", [100, 7001])
def test_a_searchs_batch_is_a_range_of_indexes(server, rows):
    start, end = FAR, FAR + 20_000
    every = Deals("bridge", seed=1)[start:end]
    offsets = np.flatnonzero(np.maximum(every[:, :13] // 4 - 8, 0).sum(axis=1) >= 22)
    ranges = [offsets[offsets // rows == number] for number in range(-(-20_000 // rows))]
    expected = [[[start + int(at) for at in found], every[found].tolist()] for found in ranges]
    assert len(offsets) > 50 and ([[], []] in expected) == (rows == 100)
    search = Deals("bridge", seed=1, condition=STRONG, end=end, server=server)
    assert list(search.map(listed, start=start, rows=rows)) == expected


@pytest.mark.parametrize(
    ("table", "function", "count"),
    [
        (lambda **place: Permutations(52, seed=1, **place), roots, 300_001),
        (lambda **place: Deals("holdem", seed=1, end=400_000, **place), roots, None),
        (
            lambda **place: Deals("bridge", seed=1, condition="hcp(north) >= 13", end=200_000, **place),
            lambda indexes, rows: (int(indexes[0]), roots(rows)),
            None,
        ),
    ],
)
def test_the_default_batches_are_the_same_on_any_threads_on_a_server_and_on_dask(
    table, function, count, serve, client
):
    expected = list(table(threads=1).map(function, count, start=5))
    assert len(expected) > 5
    address = serve()[1]
    assert list(table(threads=2).map(function, count, start=5)) == expected
    assert list(table(server=address).map(function, count, start=5)) == expected
    for place in ({}, {"server": address}):
        assert list(table(**place).map(function, count, start=5, client=client)) == expected


def test_dask_works_elsewhere_and_gathers_quick_batches_into_tasks(client):
    def place(rows):
        from distributed import get_worker

        return os.getpid(), get_worker().get_current_task(), rows.tolist()

    perms = Permutations(5, seed=1)
    processes, tasks, batches = zip(*perms.map(place, 20_000, rows=10, client=client), strict=True)
    assert np.array_equal(np.concatenate(batches), perms[:20_000])
    assert os.getpid() not in processes and 2 <= len(set(tasks)) < 200


def test_default_batches_fit_the_cache_and_hold_about_as_many_matches():
    def sizes(table, count=None):
        return next(table.map(lambda *arrays: arrays[-1].nbytes, count))

    assert 1 << 19 < sizes(Permutations(52, dtype=np.uint8), 10**6) <= 1 << 20
    assert 1 << 21 < sizes(Permutations(52), 10**6) <= 1 << 22
    assert sizes(Permutations(3_000_000, dtype=np.uint32), 2) == 12_000_000
    for points in (1, 15, 19):
        assert (
            1 << 20 < sizes(Deals("bridge", seed=1, condition=f"hcp(north) >= {points}", end=10**7)) < 1 << 23
        )


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_threads_call_the_function_at_once_but_no_more_than_were_asked_for():
    together = threading.Barrier(2, timeout=20)
    assert sorted(Permutations(5, threads=2).map(lambda _: together.wait(), 4, rows=1)) == [0, 0, 1, 1]
    names = Permutations(5, threads=1).map(lambda _: time.sleep(0.01) or threading.get_ident(), 8, rows=1)
    assert len(set(names)) == 1


def test_numpys_settings_reach_the_function():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        list(Permutations(5).map(lambda rows: 1 / rows, 1))


def map_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("yates-map")]


def test_it_works_only_a_few_batches_ahead_and_ends_with_its_loop(server):
    calls = []
    results = Permutations(5, threads=2, server=server).map(calls.append, 10**15, rows=1)
    assert not calls
    next(results)
    time.sleep(0.3)
    assert 1 < len(calls) <= 8
    del results
    assert not map_threads()


def test_dask_works_only_a_few_tasks_ahead_and_forgets_them_with_the_loop(client):
    def tasks():
        return client.run_on_scheduler(
            lambda dask_scheduler: sum("_map_task" in key for key in dask_scheduler.tasks)
        )

    results = Permutations(5).map(len, 10**15, client=client)
    next(results)
    assert 0 < tasks() <= 16
    results.close()
    deadline = time.monotonic() + 20
    while tasks():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt, SystemExit])
def test_an_exception_comes_in_its_turn_and_no_batch_is_begun_after_it(threads, error):
    perms = Permutations(10**9, seed=1, take=1, threads=threads)
    numbers = {int(row[0]): number for number, row in enumerate(perms[:100])}
    called, results = [], []

    def function(rows):
        called.append(number := numbers[rows[0, 0]])
        if number == 3:
            raise error("three")
        time.sleep(0.3 if number == 2 else 0.01)
        return number

    with pytest.raises(error, match="three"):
        results.extend(perms.map(function, 100, rows=1))
    assert results == [0, 1, 2] and max(called) <= 2 + threads
    for thread in map_threads():
        thread.join(10)
    assert not map_threads()


def test_a_function_cant_end_the_loop_silently():
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(Permutations(5).map(lambda _: next(iter(())), 10))


def test_an_exception_on_dask_reaches_the_caller(client):
    with pytest.raises(ZeroDivisionError):
        list(Permutations(5).map(lambda _: 1 // 0, 10**12, client=client))


@pytest.mark.parametrize(
    "job",
    [
        "Permutations(52).map(len, 10**15)",
        "Deals('bridge', seed=1, condition='hcp(north) > 36', end=10**15).map(max, rows=10**14)",
        "Permutations(10**6, take=1, strata=[0, 1] * 500_000, literal=True).map(len, 10**9, rows=10**7)",
    ],
)
def test_ctrl_c_ends_the_process_even_within_a_long_batch(job):
    script = f"from yates import *; results = {job}; print(flush=True); sum(results)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()


def test_a_forked_child_can_begin_a_map_but_not_go_on_with_one():
    script = """
import os, yates
perms = yates.Permutations(5)
results = perms.map(len, 100, rows=1)
next(results)
if os.fork():
    os.wait()
    print(sum(results))
else:
    print(sum(perms.map(len, 7)))
    next(results)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert run.stdout.split() == ["7", "99"] and "began before a fork" in run.stderr


def test_the_progress_bar_counts_rows(capsys, client):
    assert sum(Permutations(5).map(len, 250, rows=100, progress=True)) == 250
    assert "250/250" in capsys.readouterr().err
    search = Deals("bridge", seed=1, condition=STRONG, end=300)
    assert len(list(search.map(lambda *_: 0, rows=7, client=client, progress=True))) == 43
    assert "300/300" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Permutations(5).map(1000, len), TypeError, "function is 1000, but must be a function"),
        (lambda: Deals().map(1000, len), TypeError, "function is 1000, but must be a function"),
        (lambda: Permutations(5).map(len, -1), ValueError, "count is -1"),
        (lambda: Permutations(5).map(len, 9, rows=0), ValueError, "rows is 0"),
        (lambda: Permutations(5).map(len, 9, start=2**64 - 9), ValueError, "must be below 2\\^64"),
        (lambda: Permutations(5).map(len, 9, client="host:8786"), TypeError, "client is 'host:8786'"),
        (lambda: Permutations(5).map(len, 9, progress="no"), TypeError, "progress is 'no'"),
        (lambda: Deals().map(len), ValueError, "count is missing"),
        (
            lambda: Deals("bridge", condition=STRONG, end=9).map(max, 5),
            ValueError,
            "count is 5, but a search",
        ),
        (lambda: Deals("bridge", condition=STRONG).map(max), ValueError, "there is no end, but a search"),
    ],
)
def test_mistakes_are_refused_before_the_loop(call, error, message):
    with pytest.raises(error, match=message):
        call()
