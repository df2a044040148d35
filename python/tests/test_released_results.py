"""The results that releases gave for a seed, and their pickles. Change them only with the changelog."""

import base64
import pickle
import zlib

import numpy as np

import yates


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


COMMITMENT = "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd"
FIRST = np.array([[3, 9, 4, 12, 9, 1, 6], [14, 9, 11, 12, 19, 10, 16]]).T
SECOND = np.array([[5, 11, 4, 8, 17, 13, 7], [5, 10, 4, 8, 2, 13, 7]]).T


def test_named_tests():
    for name, options, statistic, pvalue in NAMED:
        result = yates.permutation_test((FIRST[:, 0], SECOND[:, 0]), name, seed=1, stream=2, **options)
        assert np.allclose([result.statistic, result.pvalue], [statistic, pvalue], atol=1e-6), (name, options)

    result = yates.permutation_test((FIRST, SECOND), "mean", n_resamples=999, seed=1, adjust="max")
    assert (result.exact, result.n_resamples, result.seed, result.stream) == (False, 999, 1, 0)
    assert (result.permutation_type, result.alternative, result.tolerance) == (
        "independent",
        "two-sided",
        None,
    )
    assert (result.adjusted_pvalue <= 0.05).tolist() == [False, True]
    assert (result.confidence_interval(level=0.9).low > 0).tolist() == [False, True]
    assert np.all(result.pvalue_interval(level=0.9).high > result.pvalue)


def test_stored_keys_tallies_and_results_still_load():
    deals, tally, result = pickle.loads(zlib.decompress(base64.b64decode(SECOND_PICKLE)))
    assert deals.commitment == COMMITMENT and deals.names(deals[0])["p1"] == "8h 4s"
    assert tally == deals.tally(average="aces(p1)", frequency="kings(p2)", count=99)
    assert result.pvalue == 0.1 and result.pvalue_interval().low <= 0.1


# What the second release gave, where that still holds.
NAMED = [
    ("mean", {}, -3.0, 0.238345),
    ("t", {"exact": False, "alternative": "less"}, -1.308248, 0.1128),
    ("mean", {"clusters": [0, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5, 6, 6, 7]}, -3.0, 0.285714),
    ("rank", {"permutation_type": "samples"}, -17.0, 0.15625),
    ("t", {"permutation_type": "samples"}, -1.49115, 0.25),
    ("correlation", {"permutation_type": "pairings", "n_resamples": 999}, 0.233758, 0.608),
    ("rank", {"permutation_type": "shifts"}, 0.252262, 0.857143),
]
SECOND_PICKLE = """
eNp9Vc1v3EQU34/Eu5ttNkFKK7gipCaIRHaatqkEStBWIGF1BdugSqDKGttv1268tjtj5wOBFA5JGmluGQ4gDj0DEhcunJL/AcGtB66cUMWJ
C7yZ8e4mTVpb8vObeTPze1+/2Zv4Zq5RUg+/sksyYEuODyRigk/eVfJYLHwtvhLzfMKB2BcdXnN6IUQ+04N9MgDBjSCJfBgIPsEApJHBMgpk
IOwSDpEoE7yysix4dRN2cWd1EGo2aseC31P6IgOPQrZomqZlLps3zBXzpnnLvG2umndMYrqmZ/ommD3LtCxr2bphrVg3rVvWbWvVumMRy7U8
y7fA6ol90RW8lkZkFyhDLJMBiRHuQzzYIxT/eAl/ffA25azxKNmUdhJpP9wCaTeBIfBF8AZveEnsh1mYxKjlvO7QZNuJIBZ2gxuOn+2m6Pxk
nA9S6ZbW0aFKuCqOnhwijnm7ysvvik6n89F/+KiPXcqEi3tlAYbIZyqkDOgWUNHJ3VEaMhJFctcNJUdpmMxoiCG2PV4bkMwL9H+d4HLSB+lm
8A6vva/V8bIp2EkpMCZdQWsP2HxqLaCrAyCx+HDtl5//eNo9+Zy3WIbRwjA5QGlCceZ7q/Lsz+f/8CrLMZ91tMgHTtJz2OOc4I44lLuEN3sU
HucQe+EQQ+ODYuQM+OYYBaahsRnGfcSxvIA5w+RAFKmqskv7wt6wy/idyXFzDMp0ERRcnMtquvox0EGeEZmaDWBZV4+PDmowOcey0BP8msrP
kuMlFJYGaBYSSgmG1mAeiQjFVcFbvNI7k7Ng/mLG2nXdJ3On4kBWmJFukSgHEWwED9r1776Vz69reu61OI8ix0cANHRzXT9dfgXhY0HhYO5J
rMGbvCZjLcEcC+l1u+wKDaFsz+2L4MFR++nw1E/VM32q9frpD+r590TLyulPha7tfj/5rJDa/u+1wn4oT8p6fGi/1i3kebvK+lAvzl0vcKwX
uNYFxiaYsstBE1toEnYI+vaEN2OZKzJII1kic3yG+I9yloHvFGHr8Nl0nENHt1IzjH1IkWcgxiQ3kTiAxmiAbckb2XayyEIfCx7/kwgLPPbk
PnUHdpBtBioV19t17VippFOBvRWEvQzLbbaooTDGXbcUxxn39dyobgwfWNjHFpkekaHWjbv6Z0yHWLz+i4hrQ48fivnADXyZ06A3zGgVletH
7deHACuFnBgClpF86SqjsKoVsnFmFfC6F8nwKsKT5EsyIonFiwhjGo9dUm9ZvoAtNVXkB3tQ8JnCXS/J40yNTHXH00Ong09G7BQj76P7rY6U
90fNNqYpZTHkF1RVuIJ9pE0WEMz1gvwLvyiwVe0q8KYTMieliS/b4whZWDqBXHIhJIYOifmyQL4qVEhV+lxni9BdeUxGNkEgT085OaaxF8bo
2MUzkY0kS7jWWWb/8hJmP2qX1UHoX0bcCC7DL/c7VO1t/qjaq3WqpVHIv060fL6m2628rvVZ1W7SBSRhxdDsMqx2+UDtrilr79p7apVsBaRs
eT+3MNMp3iOOakZ1+9UTV91Clzi/MN5L0p+6viikCc2k9W98OtnGDh615CvXtzSWSVdeXuJeaQ9LsYUXIbJg3McmjmWrXh3R/fnxVvf8wLjc
fEq2Y9EJ3sb7XuVX2AY6HBEXolH5H4gXvuXzX2yL4JmCJN9DsfQ/WqFtjw==
"""
