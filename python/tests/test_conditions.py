import multiprocessing

import numpy as np
import pytest

from yates import Deals

END = 50_000
ALL = Deals("bridge", 1)[:END]
INDEXES = np.flatnonzero(np.maximum(ALL[:, :13] // 4 - 8, 0).sum(axis=1) >= 18)


def strong(**options):
    return Deals("bridge", 1, condition="hcp(north) >= 18", **options)


def test_batches_carry_the_matches_and_their_indexes(server):
    for deals, count, expected in [
        (strong(end=END, server=server), None, INDEXES),
        (strong(server=server), 700, INDEXES[:700]),
    ]:
        batches = list(deals.batches(count, rows=100))
        assert all(0 < len(batch.rows) <= 100 for batch in batches)
        assert np.array_equal(np.concatenate([batch.indexes for batch in batches]), expected)
        assert np.array_equal(np.concatenate([batch.rows for batch in batches]), ALL[expected])


def test_dask_splits_a_search_by_range(client):
    indexes, rows = client.compute(list(strong(end=END).to_dask(start=9, rows=7000)), sync=True)
    assert np.array_equal(indexes, INDEXES[INDEXES >= 9]) and np.array_equal(rows, ALL[indexes])
    assert strong(end=0).to_dask().rows.compute().shape == (0, 52)


@pytest.mark.parametrize(("points", "rows"), [(18, 30), (24, 1000), (25, 3000)])
def test_dask_reductions_equal_numpys_when_some_tasks_find_nothing(points, rows):
    deals = Deals("bridge", 1, condition=f"hcp(north) >= {points}", end=40 * rows)
    expected = np.concatenate([batch.rows for batch in deals.batches()])
    indexes, found = deals.to_dask(rows=rows)
    assert 1 < len(set(indexes.compute() // rows)) < 40 and found.numblocks[0] > 1
    assert found.var().compute() == pytest.approx(expected.var())
    assert np.array_equal(found.max(axis=0).compute(), expected.max(axis=0))
    assert found.min().compute() == 0 and np.array_equal(found.compute(), expected)


def test_the_last_matches_of_all_come_before_the_error(server):
    found = []
    start = 2**64 - 501
    with pytest.raises(LookupError):
        for indexes, _ in strong(server=server).batches(400, start):
            found += indexes.tolist()
    assert found and found == [
        at for indexes, _ in strong(end=2**64 - 1).batches(start=start) for at in indexes
    ]


def test_end_cuts_plain_deals_short():
    deals = Deals("bridge", 1, end=10)
    assert np.array_equal(deals[4:], ALL[4:10]) and np.array_equal(next(deals.batches(99)), ALL[:10])


def test_what_cannot_work_is_an_error(server):
    with pytest.raises(LookupError, match="matches the condition"):
        list(Deals("bridge", 1, condition="hcp(north) > 36", server=server).batches(1, start=2**64 - 9999))
    with pytest.raises(ValueError, match="line 1, column 5"):
        Deals("bridge", condition="hcp(")
    with pytest.raises(TypeError, match="use batches"):
        strong()[0]
    with pytest.raises(ValueError, match="count is missing"):
        strong().batches()
    with pytest.raises(ValueError, match="set end"):
        strong().to_dask(5)


def test_a_forked_child_goes_on_with_a_search_that_its_parent_began():
    def indexes_of(batches):
        return np.concatenate([batch.indexes for batch in batches]).tolist()

    deals = strong(end=2_000_000, threads=2)
    expected = indexes_of(deals.batches(30_000))
    batches = deals.batches(30_000, rows=100)
    first = indexes_of([next(batches)])

    def finish():
        assert first + indexes_of(batches) == expected

    child = multiprocessing.get_context("fork").Process(target=finish, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    finish()
