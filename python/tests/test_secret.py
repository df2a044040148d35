import hashlib
import os
import pickle
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from test_retries import ROW, message, mock
from test_tables import ROOT, VECTORS

import yates
from yates import Deals, Permutations

KEY = "yates-secret-" + bytes(range(32)).hex()
COMMITMENT = "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd"
ONE_DECK = [
    case
    for case in VECTORS["deal"]
    if "key" in case["request"] and len(" ".join(case["deals"][0].values())) < 3 * 52
]


def test_a_keyed_table_has_a_commitment_and_survives_a_pickle(server):
    key = yates.new_key()
    deals = Deals("bridge", key=key, salt="x", condition="hcp(north) > 15", end=999, server=server)
    assert deals.seed is None and deals.commitment == key.commitment != yates.new_key().commitment
    indexes = pickle.loads(pickle.dumps(deals)).to_dask().indexes.compute()
    rows = next(deals.batches()).rows
    assert np.array_equal(Deals("bridge", key=key.reveal(), salt="x")[indexes[: len(rows)]], rows)
    assert Permutations(5).commitment is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Permutations(5, key=""), "key is empty"),
        (lambda: Permutations(5, key=COMMITMENT), "looks like a commitment"),
        (lambda: Permutations(5, key=KEY[:-1]), "63 characters"),
        (lambda: Permutations(5, key=KEY.encode()), "of type bytes"),
        (lambda: Permutations(5, 1, key=KEY), "leave the seed out"),
        (lambda: Permutations(5, salt="x"), "no key"),
        (lambda: Permutations(5, KEY), "seed is"),
        (lambda: Deals(KEY), "game is"),
        (lambda: Deals(give=KEY), "give is"),
        (lambda: Deals(key=KEY, server="nowhere.invalid:1"), "need https://"),
    ],
)
def test_mistakes_are_named_without_the_key(call, message):
    with pytest.raises((TypeError, ValueError), match=message) as error:
        call()
    assert KEY[20:30] not in str(error.value)


def test_no_repr_shows_the_key():
    deals = Deals(key=KEY)
    for text in map(repr, [yates.Key(KEY), deals, vars(deals), dict(deals.to_dask(9).dask)]):
        assert KEY[20:30] not in text


@pytest.mark.parametrize("commitment", ["", "0" * 64])
def test_both_clients_refuse_a_server_that_ignores_the_key(binary, tmp_path, commitment):
    (tmp_path / "key").write_text(KEY)
    predictable = message(ROW)
    predictable.commitment = commitment
    with mock(lambda *_: iter([predictable])) as address:
        with pytest.raises(RuntimeError, match="commitment"):
            Permutations(5, key=KEY, server=address)[0]
        command = [binary, "permute", "5", "--key-file", tmp_path / "key", "--server", address]
        run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and not run.stdout and "may not be secret" in run.stderr


@pytest.mark.parametrize("case", ONE_DECK)
def test_the_independent_verifier_gives_the_known_deals(tmp_path, case):
    request = case["request"]
    hands = case["deals"][-1]
    (tmp_path / "key").write_text(request["key"])
    given = " ".join(request.get("give", {}).values()).split()
    dealt = [[card for card in cards.split() if card not in given] for cards in hands.values()]
    flags = [
        "--salt",
        request.get("salt", ""),
        "--stream",
        request.get("stream", 0),
        "--hands",
        *map(len, dealt),
    ]
    flags += ["--index", len(case["deals"]) - 1, *(["--without", *given, request["dead"]] if given else [])]
    command = [sys.executable, ROOT / "examples/verify.py", tmp_path / "key"]
    printed = subprocess.check_output([*command, COMMITMENT, *map(str, flags)], text=True)
    assert [line.split() for line in printed.splitlines()] == dealt
    assert subprocess.run([*command, "0" * 64], capture_output=True).returncode == 1


@pytest.mark.parametrize("length", [31, 33, 65])
def test_the_verifier_refuses_a_key_of_another_length(length, tmp_path):
    key = bytes(range(length))
    (tmp_path / "key").write_text(f"yates-secret-{key.hex()}")
    command = [sys.executable, ROOT / "examples/verify.py", tmp_path / "key", hashlib.sha256(key).hexdigest()]
    refusal = subprocess.run(command, capture_output=True, text=True)
    assert (refusal.returncode, refusal.stdout) == (1, "") and f"has {length} bytes" in refusal.stderr


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_the_walk_throughs_work_as_printed(binary, serve, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs/secret-deals.md").read_text().replace("127.0.0.1:50051", serve()[1])
    environment = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}
    _, club, poker = (
        subprocess.check_output(["bash", "-ec", block], cwd=tmp_path, env=environment, text=True)
        for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    )
    assert "Verified: the file holds exactly these 32 boards" in club
    served = re.findall(r'"cards": "(.*)"', (tmp_path / "hand.json").read_text())
    assert poker.splitlines() == served and len(served) == 3
