"""Arrow and Parquet, as four other programs read them."""

import json
import subprocess
import sys

import duckdb
import numpy as np
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

from yates import Deals, Key, Permutations

FAR = 2**63 + 12_345
KEY = "yates-secret-" + "5a" * 32
# Each would be a number, a date, a missing value or a formula to a reader that guessed.
NAMES = ["007", "1e3", "NA", "null", "true", "2024-01-02", "=1+1", 'Æther "Vial"', "火"]
MANY = {f"card {number}": 1 for number in range(256)}

# A table's arguments, the same as flags, and the range.
CASES = {
    "holdem": ({"game": "holdem", "seed": 0}, "holdem --seed 0", 0, 1001),
    "far": ({"game": "bridge", "seed": 1, "stream": 7}, "bridge --seed 1 --stream 7", FAR, 30),
    "across 2^63": ({"game": "skat", "seed": 1}, "skat --seed 1", 2**63 - 5, 10),
    "the last": ({"game": "draw", "seed": 1, "jokers": 2}, "draw --seed 1 --jokers 2", 2**64 - 2, 1),
    "none": ({"game": "holdem", "seed": 1}, "holdem --seed 1", 0, 0),
    "key": ({"game": "omaha", "key": KEY, "salt": "5 8"}, "omaha --key-file key --salt '5 8'", 3, 77),
    "given": (
        {
            "game": "holdem",
            "seed": 1,
            "players": 3,
            "give": {"p2": "AhAd", "p1": "Kd", "p3": "2c"},
            "dead": "9c",
        },
        "holdem --seed 1 --players 3 --give p2=AhAd --give p1=Kd --give p3=2c --dead 9c",
        0,
        100,
    ),
    "named": (
        {"seed": 1, "deck": dict.fromkeys(NAMES, 2), "hands": {"a": 11, "a_1": 2}},
        "--seed 1 --deck named.txt --hand a=11 --hand a_1=2",
        0,
        200,
    ),
    "256 names": (
        {"seed": 1, "deck": MANY, "hands": {"a": 3}},
        "--seed 1 --deck many.txt --hand a=3",
        0,
        500,
    ),
    "search": (
        {"game": "bridge", "seed": 1, "condition": "hcp(north) >= 20"},
        "bridge --seed 1 --condition 'hcp(north) >= 20'",
        FAR,
        50,
    ),
}

READERS = {
    "pyarrow": (
        lambda reader: reader.read_all(),
        pyarrow.parquet.read_table,
        lambda table: table.to_pydict(),
    ),
    "pandas": (lambda reader: reader.read_pandas(), pandas.read_parquet, lambda table: table.to_dict("list")),
    "polars": (polars.DataFrame, polars.read_parquet, lambda table: table.to_dict(as_series=False)),
    "duckdb": (
        duckdb.from_arrow,
        lambda path: duckdb.read_parquet(str(path)),
        lambda table: by_column(table.columns, table.fetchall()),
    ),
}


def by_column(names, rows):
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


@pytest.fixture
def shell(binary, tmp_path):
    (tmp_path / "key").write_text(KEY)
    (tmp_path / "key").chmod(0o600)
    for name, deck in (("named", dict.fromkeys(NAMES, 2)), ("many", MANY)):
        (tmp_path / f"{name}.txt").write_text("".join(f"{copies} {card}\n" for card, copies in deck.items()))
    options = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 120}
    return lambda line: subprocess.run(["bash", "-o", "pipefail", "-c", f"{binary} {line}"], **options)


@pytest.fixture
def parquet(shell, tmp_path):
    def write(line):
        run = shell(f"{line} -o rows.parquet")
        assert run.returncode == 0, run.stderr
        return tmp_path / "rows.parquet"

    return write


def assert_all_read(table, start, count, path, expected):
    for name, (read_arrow, read_parquet, columns_of) in READERS.items():
        for form in (read_arrow(table.to_arrow(count, start)), read_parquet(path)):
            found = [(column, list(map(plain, cells))) for column, cells in columns_of(form).items()]
            assert found == list(expected.items()), name
    assert pyarrow.parquet.read_table(path).schema.equals(
        table.to_arrow(count, start).schema, check_metadata=False
    )
    assert pyarrow.parquet.read_schema(path).metadata == table.to_arrow(count, start).schema.metadata


def plain(cell):
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


@pytest.mark.parametrize(("arguments", "flags", "start", "count"), CASES.values(), ids=CASES)
def test_every_reader_gets_the_deals_from_both_forms(arguments, flags, start, count, parquet):
    deals, every = Deals(**arguments), Deals(**{**arguments, "condition": ""})
    indexes = list(range(start, start + count))
    if "condition" in arguments:
        points = np.maximum(every[start : start + 10_000][:, :13] // 4 - 8, 0).sum(axis=1)
        indexes = [start + int(offset) for offset in np.flatnonzero(points >= 20)[:count]]
    rows = every[indexes]
    hands = deals.hands.items()
    names = [f"{hand}_{card + 1}" for hand, places in hands for card in range(places.stop - places.start)]
    path = parquet(f"deal {flags} --start {start} -n {count}")
    assert_all_read(
        deals, start, count, path, {"index": indexes} | by_column(names, deals.card_names(rows).tolist())
    )
    for frame in (deals.to_arrow(count, start).read_pandas(), pandas.read_parquet(path)):
        assert np.array_equal(np.transpose([frame[name].cat.codes for name in names]), rows)


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        ({"size": 52}, "52"),
        ({"size": 1, "dtype": "int8"}, "1 --dtype int8"),
        ({"size": 256, "dtype": "uint8"}, "256 --dtype uint8"),
        ({"size": 1000, "take": 9, "first": 1, "dtype": "int16"}, "1000 --take 9 --first 1 --dtype int16"),
        ({"size": 2**32 - 1, "take": 40, "dtype": "uint32"}, "4294967295 --take 40 --dtype uint32"),
        ({"size": 2**32 - 1, "take": 40}, "4294967295 --take 40"),
        ({"size": 110_000, "dtype": "uint64"}, "110000 --dtype uint64"),
        (
            {"size": 4, "strata": list("abab"), "literal": True},
            "4 --strata <(printf '%s\\n' a b a b) --literal",
        ),
    ],
)
def test_every_reader_gets_the_permutations_from_both_forms(arguments, flags, parquet):
    perms = Permutations(seed=1, **arguments)
    count = 2 if arguments["size"] == 110_000 else 333
    expected = {"index": list(range(FAR, FAR + count)), "values": perms[FAR : FAR + count].tolist()}
    assert_all_read(
        perms, FAR, count, parquet(f"permute {flags} --seed 1 --start {FAR} -n {count}"), expected
    )
    assert perms.to_arrow(1).schema.field("values").type.value_type == arguments.get("dtype", "int64")


@pytest.mark.parametrize(
    ("table", "line", "count"),
    [
        (lambda **place: Permutations(300, 1, **place), "permute 300", 45_001),
        (
            lambda **place: Deals("bridge", 1, give={"north": "As", "east": "Ks", "west": "2c"}, **place),
            "deal bridge --give north=As --give east=Ks --give west=2c",
            500_003,
        ),
        (
            lambda **place: Deals("bridge", 1, condition="hcp(north) > 9", **place),
            "deal bridge --condition 'hcp(north) > 9'",
            500_003,
        ),
    ],
)
def test_a_long_file_is_the_same_on_any_threads_and_from_a_server(table, line, count, parquet, serve):
    address = serve()[1]
    line += f" --seed 1 --start 5 -n {count}"
    files = {
        parquet(f"{line} {place}").read_bytes()
        for place in ("--threads 1", "--threads 2", f"--server {address}")
    }
    [file] = files
    stored = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(file))
    assert stored.num_row_groups == 4
    for place in ({}, {"server": address}):
        assert stored.read().equals(table(**place).to_arrow(count, 5).read_all())
    *_, last = table().batches(count, 5)
    indexes, rows = last if isinstance(last, tuple) else ([count + 4], last)
    index, *values = stored.read().slice(count - 1).to_pylist()[0].values()
    expected = table().card_names(rows[-1]).tolist() if "deal" in line else [rows[-1].tolist()]
    assert (index, values) == (indexes[-1], expected)


def test_a_query_by_index_may_skip_row_groups(parquet):
    start = 2**63 - 1_100_000
    path = parquet(f"permute 2 --seed 1 --start {start} -n 1_200_000")
    statistics = pyarrow.parquet.read_metadata(path).row_group(1).column(0).statistics
    assert (statistics.min, statistics.max) == (start + 2**20, start + 1_199_999)
    assert duckdb.sql(f"select count(*) from '{path}' where index >= {2**63}").fetchall() == [(100_000,)]


@pytest.mark.parametrize(
    "line",
    [
        "permute 9 --take 3 -n 5",
        "deal holdem --seed 1 --range p1='QQ+, AK' --range p2=77+ --start 3 --end 50",
    ],
)
def test_the_metadata_is_a_request_file_that_gives_the_same_file(line, parquet, tmp_path):
    path = parquet(line)
    first = path.read_bytes()
    (tmp_path / "job.json").write_bytes(pyarrow.parquet.read_schema(path).metadata[b"yates"])
    assert parquet("run job.json").read_bytes() == first


def test_the_metadata_of_a_search_to_its_end_is_the_commands(parquet):
    deals = Deals("holdem", seed=1, ranges={"p2": "77+", "p1": "QQ+, AK"}, end=50)
    path = parquet("deal holdem --seed 1 --range p1='QQ+, AK' --range p2=77+ --end 50")
    assert deals.to_arrow().read_all().equals(pyarrow.parquet.read_table(path))
    assert deals.to_arrow().schema.metadata == pyarrow.parquet.read_schema(path).metadata


def test_the_metadata_has_a_keys_commitment_and_never_the_key(parquet):
    condition = f"hcp(north) > 9 # {KEY}"
    path = parquet(f"deal bridge --key-file key --salt pepper --condition '{condition}'")
    reader = Deals("bridge", key=KEY, salt="pepper", condition=condition).to_arrow(1)
    for metadata in (pyarrow.parquet.read_schema(path).metadata, reader.schema.metadata):
        assert json.loads(metadata[b"yates"])["commitment"] == Key(KEY).commitment
        assert b"5a5a" not in metadata[b"yates"] and b"pepper" not in metadata[b"yates"]
    assert b"5a5a" not in path.read_bytes() and path.stat().st_mode & 0o777 == 0o600
    drawn = Deals("holdem")
    assert drawn.key.reveal()[-64:] not in drawn.to_arrow(1).schema.metadata[b"yates"].decode()


def test_a_request_with_over_a_million_strata_labels_is_left_out(parquet):
    for size, is_kept in ((1_000_000, True), (1_000_002, False)):
        path = parquet(f"permute {size} --seed 1 -n 0 --strata <(yes $'a\\nb' | head -{size})")
        reader = Permutations(size, seed=1, strata=[0, 1] * (size // 2)).to_arrow(0)
        for schema in (pyarrow.parquet.read_schema(path), reader.schema):
            assert (b"yates" in (schema.metadata or {})) == is_kept


def test_arrow_makes_rows_only_as_they_are_read():
    search = Deals("bridge", seed=1, condition="hcp(north) > 9")
    for table in (Permutations(52), Deals("holdem"), search):
        assert 0 < table.to_arrow(10**15).read_next_batch().nbytes < 16 << 20


def test_a_failure_reaches_the_reader_of_arrow(serve):
    deals = Deals("holdem", seed=1, server=serve("--max-rows", "10")[1])
    with pytest.raises(ValueError, match="11"):
        deals.to_arrow(11).read_all()
    with pytest.raises(duckdb.Error, match="11"):
        duckdb.from_arrow(deals.to_arrow(11)).fetchall()


def test_a_thousand_cards_have_columns_and_more_are_refused(shell, parquet):
    assert len(pyarrow.parquet.read_schema(parquet("deal --decks 20 --hand a=1000"))) == 1001
    assert len(Deals(decks=20, hands={"a": 1000}).to_arrow(1).read_all().schema) == 1001
    message = "a deal has 1001 cards, but at most 1000"
    assert message in shell("deal --decks 20 --hand a=1001 -o a.parquet").stderr
    with pytest.raises(ValueError, match=message):
        Deals(decks=20, hands={"a": 1001}).to_arrow(1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("deal --dtype uint8", "dtype is for numbers, but deals in parquet"),
        ("permute 300 --dtype uint8", "dtype is uint8, which stops at 255, but values go up to 299"),
        ("permute 2e8", "a row has 200000000 values, but parquet takes at most 134217728"),
        ("deal bridge -n 9 --average 'hcp(north)'", "format is parquet, but a tally"),
        ("deal bridge --event Final", "show only in deals as text"),
        ("permute 5 --header", "--header is for csv"),
    ],
)
def test_what_parquet_cant_hold_is_refused_before_any_output(line, message, shell, tmp_path):
    run = shell(f"{line} --seed 1 -o rows.PARQUET")
    assert run.returncode == 2 and message in run.stderr
    assert not (tmp_path / "rows.PARQUET").exists()


def test_parquet_goes_into_a_pipe_and_ends_quietly_with_it(shell, parquet, tmp_path):
    assert shell("deal holdem --seed 1 -n 9 --format parquet | cat > piped").returncode == 0
    assert (tmp_path / "piped").read_bytes() == parquet("deal holdem --seed 1 -n 9").read_bytes()
    run = shell("deal holdem --seed 1 -n 1e15 --format parquet | head -c 4")
    assert (run.returncode, run.stdout, run.stderr) == (0, "PAR1", "")
    for count in (1, 10**6):
        run = shell(f"deal holdem --seed 1 -n {count} --format parquet -o /dev/full")
        assert run.returncode == 1 and run.stderr.startswith("error: cannot write /dev/full")


def test_arrow_spares_the_import_of_pandas():
    script = "import sys, yates; yates.Deals().to_arrow(1).read_all(); print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "False\n"


def test_without_pyarrow_only_to_arrow_fails():
    script = "import sys; sys.modules['pyarrow'] = None; import yates; yates.Deals().to_arrow(1)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "ImportError: to_arrow needs pyarrow" in run.stderr
