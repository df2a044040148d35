import pickle
import subprocess

import numpy as np
import pytest
from test_retries import ROW, message, mock

import yates
from yates import Deals, Permutations

KEY = "yates-secret-" + bytes(range(32)).hex()
COMMITMENT = "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd"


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


def test_deals_without_a_seed_are_secret(server):
    deals = Deals("holdem", server=server)
    for table in [deals, pickle.loads(pickle.dumps(deals))]:
        assert table.commitment == deals.key.commitment != Deals("holdem").commitment
        again = Deals("holdem", key=table.key)
        assert np.array_equal(table[:9], again[:9])
        assert table.tally("hcp(p1)", count=999) == again.tally("hcp(p1)", count=999)
        with pytest.raises(ValueError, match="key=deals.key"):
            Deals("holdem", seed=table.seed)
    assert deals.commitment in repr(deals)
    assert Deals(seed=1).key is None and Permutations(5).key is None


def test_a_token_or_a_key_travels_in_the_clear_only_if_that_is_allowed():
    url = "nowhere.invalid:1"
    with pytest.raises(ValueError, match="a token needs https://"):
        yates.Server(url, token="sesame")
    with pytest.raises(ValueError, match="secret rows need https://"):
        Deals(server=url)
    Deals(seed=1, server=url)
    Deals(server=yates.Server(f"https://{url}", token="sesame"))
    deals = Deals(server=yates.Server(url, token="sesame", insecure=True))

    # An earlier release's pickle has no such member. Nothing is sent.
    del vars(deals._server)["insecure"]
    with pytest.raises(ValueError, match="needs https://"):
        pickle.loads(pickle.dumps(deals))[0]


@pytest.mark.parametrize("text", ["@", "1 /* @ */ x", "here is the key that we agreed on for Monday: @"])
@pytest.mark.parametrize("key", [KEY, KEY[13:]], ids=["labelled", "bare"])
def test_no_error_shows_a_key_in_any_argument(text, key):
    text = text.replace("@", key)
    for call in [
        *(
            lambda name=name: Deals(**{name: text})
            for name in ["game", "cards", "dead", "condition", "dtype"]
        ),
        *(lambda name=name: Deals(**{name: {text: None}}) for name in ["hands", "deck", "give", "ranges"]),
        lambda: Deals("holdem", ranges={"p1": text}),
        lambda: Deals("holdem").tally(average=text, count=1),
        lambda: Deals(server=text),
        lambda: Permutations(2, strata=[text, text.upper()]),
        lambda: Permutations(2, strata=[(text, None), 1]),
    ]:
        with pytest.raises((TypeError, ValueError)) as error:
            call()
        said = str(error.value).replace("T", "10").lower()
        assert not any(KEY[at : at + 16] in said for at in range(13, len(KEY) - 15)), said


def test_no_repr_shows_the_key():
    deals = Deals(key=KEY)
    for text in map(repr, [yates.Key(KEY), deals, vars(deals), dict(deals.to_dask(9).dask)]):
        assert KEY[20:30] not in text


@pytest.mark.parametrize("commitment", ["", "0" * 64])
def test_python_and_the_command_refuse_a_server_that_ignores_the_key(binary, tmp_path, commitment):
    (tmp_path / "key").write_text(KEY)
    predictable = message(ROW)
    predictable.commitment = commitment
    with mock(lambda *_: iter([predictable])) as address:
        with pytest.raises(RuntimeError, match="commitment"):
            Permutations(5, key=KEY, server=address)[0]
        command = [binary, "permute", "5", "--key-file", tmp_path / "key", "--server", address]
        run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and not run.stdout and "may not be secret" in run.stderr
