import doctest
import hashlib
import json
import multiprocessing
import operator
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import yates
from yates import Deals, Permutations

ROOT = Path(__file__).parents[2]
FORMATS = [
    json.loads((ROOT / "tests/data" / name).read_text()) for name in ("vectors.json", "vectors-2.json")
]
VECTORS = {kind: [case for each in FORMATS for case in each[kind]] for kind in ("permute", "deal")}


def rows_of(table, case, server):
    request = dict(case["request"])
    start = request.pop("start", 0)
    count = request.pop("count", 1)
    made = table(**request, server=server)
    return made, made[start : start + count]


@pytest.mark.parametrize("case", VECTORS["permute"])
def test_known_permutations(case, server):
    if server and case["request"].get("take", case["request"]["size"]) > 1_048_560:
        with pytest.raises(ValueError, match="a message holds at most"):
            rows_of(Permutations, case, server)
        return
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows_of(Permutations, case, server)[1].tolist())
    assert hashlib.sha256(text.encode()).hexdigest() == case["text_sha256"]


@pytest.mark.parametrize("case", VECTORS["deal"])
def test_known_deals(case, server):
    deals, rows = rows_of(Deals, case, server)
    assert [deals.names(row) for row in rows] == case["deals"]


def test_every_way_to_ask_gives_the_same_rows(server):
    expected = Permutations(52, 5)[1000:40_000]
    for dtype, threads in zip("bBhHiIqQ", [1, 2, 3, None] * 2, strict=True):
        rows = Permutations(52, np.uint64(5), dtype=dtype, threads=threads, server=server)[1000:40_000]
        assert rows.dtype == dtype and np.array_equal(rows, expected)
    perms = Permutations(52, 5, server=server)
    assert np.array_equal(perms[np.int32(1007)], expected[7])
    assert np.array_equal(np.concatenate(list(perms.batches(39_000, 1000, rows=7001))), expected)
    assert perms[9:3].shape == (0, 52)
    custom = {"hands": {"a": 2, "b": 3}, "cards": "AKQ...", "jokers": 2, "seed": 1}
    assert np.array_equal(Deals(**custom, server=server)[:9], Deals(**custom)[:9])


def test_single_rows_in_any_order_are_those_of_a_slice():
    deals = Deals("bridge", seed=1, end=3000)
    expected = Deals("bridge", seed=1)[:3000]
    scattered = np.random.default_rng(1).integers(3000, size=200)
    for index in [*range(3000), *range(0, 3000, 7), *range(50, -1, -1), *scattered, 2998, 2999]:
        assert (deals[index] == expected[index]).all()
    for outside in (3000, -1):
        with pytest.raises(ValueError, match=f"index is {outside}, but must be from 0 to 2999"):
            deals[outside]


def test_rising_rows_are_made_ahead_and_never_shared(monkeypatch):
    rows = Permutations(52, 1)
    fresh = pickle.dumps(rows)
    made = []
    make = Permutations._rows
    monkeypatch.setattr(Permutations, "_rows", lambda *both: made.append(len(both[1])) or make(*both))
    for index in range(10_000):
        rows[index][:] = 0
    assert len(made) < 30 and made[0] == 1
    assert sorted(rows[9_999]) == list(range(52))
    assert pickle.dumps(rows) == fresh


def test_lists_and_steps_pick_the_same_rows(server):
    perms = Permutations(52, 5, server=server)
    expected = Permutations(52, 5)[:50_000]
    for key in [
        [1, 5, 9],
        [],
        [49_999, 3, 3, 0],
        np.array([[7, 2], [900, 1]]),
        slice(0, 10, 2),
        slice(45_000, 9, -777),
    ]:
        assert np.array_equal(perms[key], expected[key])
    assert np.array_equal(perms[[2**64 - 2, 1]], [perms[2**64 - 2], perms[1]])
    assert np.array_equal(Deals(seed=1, end=9)[::-2], Deals(seed=1)[:9][::-2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Permutations(4, strata=range(4), literal=True), "all 4 labels of strata differ"),
        (lambda: Permutations(3, strata=["a b", "a\xa0b", "a b"], literal=True), "only in case, spacing"),
        (lambda: Permutations(3, strata=["\xe9", "E\u0301", "\xe9"], literal=True), "only in case, spacing"),
        (lambda: Deals("bridge", condition="hcp(north) > 9 hcp(south) > 9", literal=True), "only the last"),
        (lambda: Deals("bridge", condition="12 <= hcp(south) <= 14 and aces(east)", literal=True), "a range"),
        (lambda: Deals(cards="As Kd", give={"deck": "Kd As"}), "all deals are the same"),
    ],
)
def test_what_can_hardly_be_meant_is_warned_of_once(call, message):
    with pytest.warns(UserWarning, match=message) as warnings:
        pickle.loads(pickle.dumps(call())).batches(1)
    assert [warning.filename for warning in warnings] == [__file__]


def test_a_pickle_is_small_and_keeps_a_drawn_seed_or_key():
    for table in (Permutations(1000), Deals("bridge", give={"N": "As"})):
        copy = pickle.loads(pickled := pickle.dumps(table))
        assert len(pickled) < 600 and (table.key or copy.seed == table.seed < 2**53)
        assert np.array_equal(copy[:3], table[:3])


@pytest.mark.parametrize(
    "labels", [list("aaabbb"), pd.Series(list("yyyxxx"), dtype="category"), np.repeat([2.5, 1], 3)]
)
def test_strata_are_any_labels(labels):
    assert Permutations(6, 9, strata=labels)[0].tolist() == [1, 2, 0, 4, 5, 3]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Permutations(0), ValueError, "size is 0"),
        (lambda: Permutations(5.5), TypeError, "size is 5.5"),
        (lambda: Permutations(5, -1), ValueError, "seed is -1"),
        (lambda: Permutations(52, take=60), ValueError, "take is 60, but size is only 52"),
        (
            lambda: Permutations(256, first=1, dtype=np.uint8),
            ValueError,
            "dtype is uint8, which stops at 255",
        ),
        (lambda: Permutations(5, dtype=float), TypeError, "dtype is float64"),
        (lambda: Permutations(5, threads=0), ValueError, "threads is 0"),
        (lambda: Permutations(5, server=50051), TypeError, "server is 50051"),
        (lambda: Permutations(3, strata=[1, 2]), ValueError, "strata has 2 labels"),
        (lambda: Permutations(3, strata="abc"), TypeError, "strata is a str"),
        (
            lambda: Permutations(3, strata=np.array([1, np.nan, np.nan])),
            ValueError,
            "missing label .* position 1",
        ),
        (lambda: Permutations(2, strata=pd.array([1, None])), ValueError, "missing label"),
        (lambda: Permutations(5)[3:], ValueError, "no stop"),
        (lambda: Permutations(5)[-1], ValueError, "index is -1"),
        (lambda: Permutations(5)[0:9:0], ValueError, "step is 0"),
        (lambda: Permutations(5)[::-1], ValueError, "no start"),
        (lambda: Permutations(5)[[1, -1]], ValueError, "index is -1"),
        (lambda: Permutations(5)[np.array([True, False])], TypeError, "index is True"),
        (lambda: Permutations(5)[0, 1], TypeError, "picks only rows"),
        (
            lambda: Permutations(3, strata=pa.array(["a", None, None])),
            ValueError,
            "missing label .* position 1",
        ),
        (lambda: Permutations(2, strata=pa.chunked_array([[1.0, np.nan]])), ValueError, "missing label"),
        (lambda: Permutations(2, strata=[(1, 2), (1, np.nan)]), ValueError, "missing label"),
        (lambda: Permutations(2, strata=np.ma.array([1, 1], mask=[0, 1])), ValueError, "missing label"),
        (lambda: list(Permutations(5)), TypeError, "has no end"),
        (lambda: Permutations(5, seed=1e17), TypeError, "seed is 1e"),
        (lambda: Permutations(5).batches(2, 2**64 - 2), ValueError, "plus count 2 is too large"),
        (lambda: Deals("whist"), ValueError, 'game is "whist"'),
        (lambda: Deals("holdem", give={"p1": "AsAs"}), ValueError, "As is given to p1"),
        (lambda: Deals("holdem", give="AsKs"), TypeError, "give is 'AsKs'"),
        (lambda: yates.card_names([-1]), ValueError, "codes holds -1"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (lambda: Permutations(0), "permute 0"),
        (lambda: Permutations(5, take=0), "permute 5 --take 0"),
        (lambda: Permutations(5, threads=2000), "permute 5 --threads 2000"),
        (lambda: Permutations(200, dtype="i1"), "permute 200 --format npy --dtype int8"),
        (lambda: Permutations(5).batches(9, 2**64 - 2), f"permute 5 --seed 1 -n 9 --start {2**64 - 2}"),
        (lambda: Deals(end=4).batches(start=5), "deal --seed 1 --start 5 --end 4"),
    ],
)
def test_messages_are_the_commands(binary, call, arguments):
    with pytest.raises(ValueError) as error:
        call()
    said = subprocess.run([binary, *arguments.split()], capture_output=True, text=True).stderr
    assert said == f"error: {error.value}\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_work_after_the_parent_has_used_its_threads(method):
    perms = Permutations(52, 1, dtype=np.uint8)
    expected = perms[:100_000]
    with multiprocessing.get_context(method).Pool(2) as pool:
        halves = pool.starmap_async(
            operator.getitem, [(perms, slice(0, 50_000)), (perms, slice(50_000, 100_000))]
        )
        assert np.array_equal(np.concatenate(halves.get(60)), expected)


def test_other_threads_run_while_rows_are_made():
    perms = Permutations(1_000_000, 1, dtype=np.uint32)
    made = []
    interval = sys.getswitchinterval()
    # With no forced switches, this thread runs again before the rows are done only if the GIL is released.
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=lambda: made.append(perms[:50]))
        thread.start()
        assert not made
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert made


def test_the_examples_in_docstrings():
    results = map(doctest.testmod, [yates, yates._deals, yates._permutations])
    assert all(result.attempted and not result.failed for result in results)
