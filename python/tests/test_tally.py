import csv
import io
import json
import subprocess
from collections import Counter

import numpy as np
import pytest
from test_retries import killed_after

from yates import Deals, Tally

END = 60_000
CONDITION = "fit = spades(north) + spades(south)\ncondition hcp(east) >= 12"
AVERAGES = ["fit", "-hcp(north) * 50000000"]
FREQUENCIES = ["fit", ("hcp(north, hearts)", "hcp(north) * 1000 - 9000")]


def strong(**options):
    return Deals("bridge", 1, give={"S": "SA"}, condition=CONDITION, **options)


def by_numpy(start=0, count=None):
    """Tried, the averaged values and the cells, found without the condition language."""
    hands = Deals("bridge", 1, give={"S": "SA"})[start:END].reshape(-1, 4, 13)
    points = np.maximum(hands // 4 - 8, 0)
    kept = np.flatnonzero(points[:, 1].sum(axis=1) >= 12)[:count]
    hands = hands[kept]
    points = points[kept]
    fit = (hands[:, [0, 2]] % 4 == 3).sum(axis=(1, 2))
    north = points[:, 0].sum(axis=1)
    hearts = (points[:, 0] * (hands[:, 0] % 4 == 2)).sum(axis=1)
    cells = [
        Counter(zip(fit.tolist())),
        Counter(zip(hearts.tolist(), (north * 1000 - 9000).tolist(), strict=True)),
    ]
    return (END - start if count is None else kept[-1] + 1), [fit, north * -50_000_000], cells


@pytest.mark.parametrize(("start", "count"), [(0, None), (777, 9001), (5, 2)])
def test_a_tally_equals_numpys_over_the_same_deals(server, start, count):
    tally = strong(end=END, server=server).tally(AVERAGES, FREQUENCIES, count, start)
    tried, averaged, cells = by_numpy(start, count)
    assert (tally.tried, tally.matched) == (tried, len(averaged[0]))
    for average, values in zip(tally.averages, averaged, strict=True):
        assert (average.sum, average.sum_of_squares) == (values.sum(), (values.astype(object) ** 2).sum())
        assert average.mean == pytest.approx(values.mean(), rel=1e-12)
        assert average.standard_error == pytest.approx(values.std(ddof=1) / len(values) ** 0.5, rel=1e-12)
    assert [list(each.cells.items()) for each in tally.frequencies] == [
        sorted(each.items()) for each in cells
    ]


def test_threads_splits_and_dask_change_nothing(client):
    end = 3_000_000
    whole = strong(end=end).tally(AVERAGES, FREQUENCIES)
    halves = [
        strong(end=stop, threads=1).tally(AVERAGES, FREQUENCIES, start=start)
        for start, stop in [(0, 12_345), (12_345, end)]
    ]
    assert halves[0] + halves[1] == whole == strong(end=end).tally(AVERAGES, FREQUENCIES, client=client)
    plain = Deals("skat", 1)
    assert plain.tally("jacks(p2)", count=end, client=client) == plain.tally(["jacks(p2)"], count=end)
    with pytest.raises(ValueError, match="set end"):
        strong().tally("fit", count=5, client=client)


def command(binary, *flags):
    deal = [binary, "deal", "bridge", "--seed", "1", "--give", "S=SA", "--condition", CONDITION, *flags]
    frequencies = ["fit", ", ".join(FREQUENCIES[1])]
    return [
        *deal,
        *(f"--average={each}" for each in AVERAGES),
        *(f"--frequency={each}" for each in frequencies),
    ]


def assert_same(line, tally: Tally):
    assert json.loads(line) == {
        "seed": 1,
        "tried": tally.tried,
        "matched": tally.matched,
        "averages": [
            {key: getattr(each, key) for key in ("expression", "mean", "standard_error")}
            for each in tally.averages
        ],
        "frequencies": [
            {
                "expressions": list(each.expressions),
                "cells": [{"values": list(values), "count": count} for values, count in each.cells.items()],
            }
            for each in tally.frequencies
        ],
    }


@pytest.mark.parametrize("count", [0, 1, 5000])
def test_the_command_reports_the_same_numbers(binary, server, count):
    tally = strong().tally(AVERAGES, FREQUENCIES, count)
    flags = ["-n", str(count), *(["--server", server] if server else [])]
    assert_same(subprocess.check_output(command(binary, *flags, "--format", "jsonl")), tally)
    rows = list(
        csv.DictReader(
            io.StringIO(subprocess.check_output(command(binary, *flags, "--format", "csv"), text=True))
        )
    )
    assert [row["expression"] for row in rows[2:4]] == ["fit", "'-hcp(north) * 50000000"]
    pairs = {
        (int(row["value"]), int(row["second_value"])): int(row["count"])
        for row in rows
        if row["second_value"]
    }
    assert pairs == tally.frequencies[1].cells and int(rows[0]["count"]) == tally.tried


def test_a_tally_adds_up_across_a_killed_server(serve):
    count = 10_000_000
    with killed_after(serve, 3000) as address:
        tally = strong(server=address).tally(AVERAGES, FREQUENCIES, count)
    assert tally == strong().tally(AVERAGES, FREQUENCIES, count)


def test_a_range_has_its_exact_share():
    average = (
        Deals("holdem", 1).tally(['range(p2, "QQ+, AKs")', 'range(p2, "QQ+, AK")'], count=10**6).averages
    )
    errors = [abs(each.mean - 22 / 1326) / each.standard_error for each in average]
    assert errors[0] < 3.5 < errors[1]


@pytest.mark.parametrize(
    ("deals", "options", "message"),
    [
        ({}, {"average": "hcp(nort)"}, "average, line 1, column 5"),
        ({}, {"average": "1 2"}, "expected an operator"),
        ({}, {"frequency": ["1, 2, 3"]}, "one or two expressions"),
        ({}, {"frequency": ["cccc(north) * 9999 + cccc(east)"], "count": 10**6}, "more than 100000 cells"),
        ({}, {"average": "1", "count": None}, "count is missing"),
        ({"decks": 2}, {"average": "hcp(north)"}, "no doubled cards"),
    ],
)
def test_bad_tallies_are_named(server, deals, options, message):
    with pytest.raises(ValueError, match=message):
        Deals("bridge", 1, server=server, **deals).tally(**{"count": 9, **options})
