import os
import re
import runpy
import signal
import subprocess
import sys
import tracemalloc
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from distributed import Client, LocalCluster

from yates import Deals, Permutations, permutation_test

X = np.array([0.1, 0.7, 0.3, 1.2, 0.9])
Y = np.array([0.4, 1.1, 0.6, 0.8, 1.7])
RESAMPLES = 100_000


def difference(x, y, axis):
    return x.mean(axis) - y.mean(axis)


def product(x, y, axis):
    return (x * y).sum(axis)


def spread(x, y, z, axis):
    return np.var([x.mean(axis), y.mean(axis), z.mean(axis)], axis=0)


def agrees(pvalue, exact):
    # A two-sided p-value is twice a share, so its standard error is at most sqrt(2p / m).
    return np.all(np.abs(pvalue - exact) <= 4 * np.sqrt(2 * exact / RESAMPLES))


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(
    ("kind", "data", "statistic"),
    [
        ("independent", (X, Y[:4]), difference),
        ("independent", (X[:3], Y[:3], Y[3:]), spread),
        ("independent", (np.c_[X, Y**2], Y[:, None]), difference),
        ("samples", (X, Y), difference),
        ("samples", (X - Y,), np.mean),
        ("samples", (X[:4], Y[:4], X[1:]), spread),
        ("pairings", (X, Y), product),
    ],
)
def test_p_values_agree_with_scipys_exact_ones(kind, data, statistic, alternative):
    options = {"permutation_type": kind, "alternative": alternative}
    exact = scipy.stats.permutation_test(data, statistic, n_resamples=np.inf, **options)
    result = permutation_test(data, statistic, n_resamples=RESAMPLES, seed=1, **options)
    assert np.allclose(result.statistic, exact.statistic)
    assert result.null_distribution.shape == (RESAMPLES, *exact.null_distribution.shape[1:])
    assert agrees(result.pvalue, exact.pvalue)


def test_pairs_as_strata_give_the_paired_test_and_no_strata_do_not():
    exact = scipy.stats.permutation_test((X, Y), difference, permutation_type="samples").pvalue
    options = {"n_resamples": RESAMPLES, "seed": 1}
    assert agrees(permutation_test((X, Y), difference, strata=[*range(5)] * 2, **options).pvalue, exact)
    assert not agrees(permutation_test((X, Y), difference, **options).pvalue, exact)


def test_the_p_value_counts_the_observation_itself():
    data = (np.arange(50), np.arange(50) + 100)
    assert permutation_test(data, difference, n_resamples=999, alternative="less", seed=1).pvalue == 0.001
    with pytest.warns(UserWarning, match="of the data is NaN"):
        assert np.isnan(permutation_test((X, [np.nan, 1]), difference).pvalue)


def test_batches_threads_and_vectorising_change_nothing(capsys):
    expected = permutation_test((X, Y), difference, n_resamples=3000)
    for statistic, options in [
        (difference, {"batch": 1}),
        (difference, {"batch": 777, "threads": 1, "progress": True}),
        (lambda x, y: x.mean() - y.mean(), {"threads": 3}),
    ]:
        result = permutation_test((X, Y), statistic, n_resamples=3000, seed=expected.seed, **options)
        assert result.pvalue == expected.pvalue
        assert np.allclose(result.null_distribution, expected.null_distribution)
    assert "100%" in capsys.readouterr().err


def test_memory_does_not_grow_without_the_null_distribution():
    def peak(resamples):
        tracemalloc.start()
        permutation_test((X, Y), difference, n_resamples=resamples, keep_null=False)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(2_000_000) < 1.5 * peak(50_000)


@pytest.fixture
def mortal_workers():
    """A Dask client, and its two workers' processes. They have no nanny, so a killed one stays dead."""
    any_port = "127.0.0.1:0"
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=any_port))
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host=127.0.0.1"]
        command += ["--no-nanny", f"--dashboard-address={any_port}", "--nthreads=1"]
        workers = [stack.enter_context(subprocess.Popen(command)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.kill)
        client = stack.enter_context(Client(cluster.scheduler_address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_dask_gives_the_same_result_even_if_a_worker_is_killed(mortal_workers, tmp_path):
    client, workers = mortal_workers
    options = {"n_resamples": 20_000, "batch": 500, "seed": 1}
    expected = permutation_test((X, Y), difference, **options)
    parent = os.getpid()

    def kill_one_worker(x, y, axis):
        calls = tmp_path / f"calls-{os.getpid()}"
        calls.write_text(calls.read_text() + "." if calls.exists() else ".")
        if os.getpid() != parent and len(calls.read_text()) == 5:
            # Only one of the two can make the file, even if they try at the same moment.
            with suppress(FileExistsError):
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return x.mean(axis) - y.mean(axis)

    # The first run loses a worker on the way, and the second has the other alone.
    for _ in range(2):
        result = permutation_test((X, Y), kill_one_worker, client=client, **options)
        assert result.pvalue == expected.pvalue
        assert np.array_equal(result.null_distribution, expected.null_distribution)
        assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}


def test_dask_arrays_hold_the_same_rows(client):
    tables = [Permutations(52, 1, dtype=np.uint8), Permutations(52, 2, dtype=np.uint8), Deals("bridge", 3)]
    arrays = [table.to_dask(10_000, start=2**63, rows=3000) for table in tables]
    assert arrays[0].chunks == ((3000, 3000, 3000, 1000), (52,))
    for table, rows in zip(tables, client.compute(arrays, sync=True), strict=True):
        assert np.array_equal(rows, table[2**63 : 2**63 + 10_000]) and rows.dtype == table[0].dtype
    assert tables[0].to_dask(0).compute().shape == (0, 52)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {}, "data must be a sequence of samples"),
        ((X,), {}, "needs two or more"),
        ((X, Y[:3]), {"permutation_type": "samples"}, r"sizes \[5, 3\]"),
        ((X, Y), {"alternative": "both"}, "alternative is 'both'"),
        ((X, Y), {"n_resamples": 0}, "n_resamples is 0"),
        ((X, Y), {"strata": [1, 2]}, "strata has 2 labels, but needs 10"),
        ((X, Y), {"axis": 1}, "axis is 1"),
        ((X, Y), {}, r"statistic returned shape \(\)"),
    ],
)
def test_bad_arguments_are_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        permutation_test(data, lambda x, y, axis: x.mean() - y.mean(), **options)


def test_the_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples/monte_carlo.py"), run_name="__main__")
    shares = [float(share) for share in re.findall(r"([\d.]+)%", capsys.readouterr().out)]
    assert shares == pytest.approx([100 / np.e, 100 / 17], abs=0.2)
