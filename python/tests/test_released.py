"""Every public name of the released package, used as its users would. Add to this, but change nothing."""

import base64
import dataclasses
import pickle

import numpy as np

import yates


def test_permutations(server):
    perms = yates.Permutations(5, 1, stream=0, take=5, first=0, dtype=np.uint8, threads=2, server=server)
    assert perms.seed == 1 and perms[2].tolist() == [0, 3, 2, 1, 4] and perms[:2].dtype == np.uint8
    assert [len(rows) for rows in perms.batches(count=1000, start=50, rows=400)] == [400, 400, 200]
    assert np.array_equal(perms.to_dask(count=9, start=1, rows=4).compute(), perms[1:10])
    assert yates.Permutations(size=6, seed=9, strata=list("aaabbb"))[0].tolist() == [1, 2, 0, 4, 5, 3]
    if server:
        named = yates.Server(url=server, token=None, ca_certificate=None, retry_for=5)
        assert yates.Permutations(5, 1, server=named)[0].tolist() == [4, 1, 2, 0, 3]


def test_deals(server):
    give = {"p1": "AhAd", "board": "Kd 2c 7s"}
    deals = yates.Deals("holdem", 3, stream=0, players=3, give=give, dead="9c", server=server)
    assert deals.names(row=deals[0])["board"] == "Kd 2c 7s 7d Tc" and deals.hands["p2"] == slice(2, 4)
    assert yates.card_names(codes=deals[:2][:, 2:4]).tolist() == [["2s", "6h"], ["Tc", "Qc"]]
    own = yates.Deals(
        game="deck", seed=1, hands=[("a", 3)], cards="As Ks", decks=2, jokers=1, end=2, threads=1
    )
    assert own[:].shape == (2, 3)

    strong = yates.Deals("bridge", 42, condition="hcp(north) >= 22", end=726, dtype="u1", server=server)
    assert [index for indexes, _ in strong.batches() for index in indexes] == [10, 62, 725]
    found = strong.to_dask(rows=500)
    assert isinstance(found, yates.Matches) and found.rows.compute_chunk_sizes().shape == (3, 52)
    assert found.indexes.compute().tolist() == [10, 62, 725]


def test_permutation_tests():
    x, y = np.array([1, 7, 3, 12, 9]), np.array([4, 11, 6, 8, 17])
    options = {"vectorized": True, "n_resamples": 999, "batch": 100, "alternative": "less", "axis": 0}
    options |= {"seed": 1, "stream": 2, "threads": 1, "client": None, "keep_null": True, "progress": False}
    for kind, strata, pvalue, null in EXPECTED:
        result = yates.permutation_test(
            (x, y),
            lambda x, y, axis: (x * (y - 1)).sum(axis),
            permutation_type=kind,
            strata=strata,
            **options,
        )
        assert (result.statistic, result.pvalue, result.seed) == (316, pvalue, 1)
        assert result.null_distribution[-3:].tolist() == null
    made = yates.PermutationTestResult(1.0, 0.5, None, 7)
    assert dataclasses.replace(made, seed=8).seed == 8


def test_a_stored_pickle_gives_the_same_rows():
    perms, deals = pickle.loads(base64.b64decode(PICKLE))
    assert perms[0].tolist() == [2, 3, 1, 5, 6, 4] and perms[0].dtype == np.uint8
    assert [index for indexes, _ in deals.batches() for index in indexes] == [10, 62, 725]


# What the release gave.
EXPECTED = [
    ("independent", None, 0.932, [254, 269, 216]),
    ("independent", [0, 1, 0, 1, 0, 1, 0, 1, 0, 1], 0.888, [250, 245, 227]),
    ("samples", None, 0.9, [316, 305, 305]),
    ("pairings", None, 0.893, [311, 212, 311]),
    ("pairings", [0, 0, 0, 1, 1], 0.731, [274, 339, 296]),
]
PICKLE = """
gASVywEAAAAAAACME3lhdGVzLl9wZXJtdXRhdGlvbnOUjAxQZXJtdXRhdGlvbnOUk5QpgZR9lCiMB19maWVsZHOUfZQojARzaXpllEsGjARz
ZWVklEsJjAZzdHJlYW2USwCMBHRha2WUTowFZmlyc3SUSwGMBnN0cmF0YZRdlChLAEsASwBLAUsBSwFldYwIX3Jvd19sZW6USwaMBl9kdHlw
ZZSMBW51bXB5lIwFZHR5cGWUk5SMAnUxlImIh5RSlChLA4wBfJROTk5K/////0r/////SwB0lGKMCF90aHJlYWRzlE6MB19zZXJ2ZXKUTnVi
jAx5YXRlcy5fZGVhbHOUjAVEZWFsc5STlCmBlH2UKIwEX2VuZJRN1gJoBX2UKIwEZ2FtZZSMBmJyaWRnZZRoCEsqaAlLAIwHcGxheWVyc5RO
jAVoYW5kc5RdlIwFY2FyZHOUjACUjAVkZWNrc5ROjAZqb2tlcnOUSwCMBGdpdmWUXZSMBGRlYWSUaCeMCWNvbmRpdGlvbpSMEGhjcChub3J0
aCkgPj0gMjKUdWgOSzRoD2gSjAJpOJSJiIeUUpQoSwOMATyUTk5OSv////9K/////0sAdJRiaBhOaBlOdWKGlC4=
"""
