"""Lists, against Python's own csv and against the independent verifier."""

import csv
import hashlib
import io
import json
import random
import subprocess

import pytest
from test_secret import COMMITMENT, KEY
from test_terms import SALT, verifier  # noqa: F401

PIECES = ["a", "Zoë", "上", "\u0a22", " ", ",", ";", "\t", '"', "\n", "\r", "\r\n", "'", "|"]


def random_table(chance):
    """The bytes of a table, and how Python reads them."""
    delimiter, end = chance.choice(",;\t"), chance.choice(["\n", "\r\n", "\r"])
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
    columns = chance.randint(2, 5)
    rows = [[f"column {number}" for number in range(columns)]]
    for _ in range(chance.randint(0, 30)):
        rows.append(["".join(chance.choices(PIECES, k=chance.randint(0, 4))) for _ in range(columns)])
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = "\ufeff" if "16" in encoding else ""
    for row in rows:
        line = io.StringIO()
        # With another terminator, older Pythons leave a line break in a cell unquoted.
        csv.writer(line, delimiter=delimiter, quoting=quoting, lineterminator="\r\n").writerow(row)
        text += line.getvalue()[:-2] + end * chance.choice([1, 1, 1, 2])

    def read(data):
        lines = io.StringIO(data.decode(encoding).removeprefix("\ufeff"), newline="")
        return [row for row in csv.reader(lines, delimiter=delimiter) if row]

    return text.removesuffix(chance.choice([end, ""])).encode(encoding), read


def test_python_reads_the_same_records_from_the_shuffle(binary, tmp_path):
    chance = random.Random(1)
    path = tmp_path / "table.csv"
    for seed in range(150):
        data, read = random_table(chance)
        path.write_bytes(data)
        header, *rows = read(data)
        memory = chance.choice(["0", "1GB"])
        command = [binary, "shuffle", path, "--header", "--seed", str(seed), "--memory", memory, "-o", path]
        subprocess.run(command, check=True)
        order = subprocess.getoutput(f"{binary} permute {len(rows)} --seed {seed}").split() if rows else []
        assert read(path.read_bytes()) == [header, *(rows[int(at)] for at in order)], data


@pytest.fixture
def both(binary, tmp_path, verifier, capsysbinary):  # noqa: F811
    """What the command and the verifier write for a list, or None for a refusal."""
    (tmp_path / "t.key").write_text(KEY)

    def run(data, **members):
        request = {"file": "list", "sha256": hashlib.sha256(data).hexdigest(), **members}
        (tmp_path / "list").write_bytes(data)
        terms = {"yates": 2, "shuffle": request, "commitment": COMMITMENT, "saltFrom": "the Dow"}
        (tmp_path / "t.json").write_text(json.dumps(terms))
        ours = subprocess.run([binary, "run", tmp_path / "t.json", "--salt", SALT], capture_output=True)
        assert ours.returncode in (0, 2), ours.stderr
        try:
            verifier.print_list(request, bytes(range(32)), SALT, tmp_path)
            theirs = capsysbinary.readouterr().out
        except ValueError:
            theirs = None
        return None if ours.returncode else ours.stdout, theirs

    return run


def test_the_verifier_draws_the_same_entries_and_refuses_the_same_lists(both):
    chance = random.Random(1)
    pieces = [*"abcdefgh", " ", ",", ",", ";", "\t", '"', '""', ',"', "\x0b", "|"]
    drawn = 0
    for _ in range(400):
        members = {name: True for name in ("header", "csv", "literal") if chance.random() < 0.4}
        if chance.random() < 0.7:
            members["take"] = chance.randint(1, 2)
        ends = chance.choice([["\n"], ["\r\n"], ["\r"], ["\r\r\n"], ["\n", "\n", "\n", "\r", "\r\n"], ["\0"]])
        if ends == ["\0"]:
            members["zero"] = True
        lines = ["".join(chance.choices(pieces, k=chance.randint(0, 4))) for _ in range(chance.randint(0, 6))]
        text = "".join(line + chance.choice(ends) for line in lines)
        data = text[: chance.choice([None, -1])].encode()
        ours, theirs = both(data, **members)
        assert ours == theirs, (data, members)
        drawn += bool(ours)
    assert 150 < drawn < 350


@pytest.mark.parametrize(
    ("data", "members"),
    [
        (b"Ann\nBob\nAnn \n", {"take": 1}),
        (b"Olga\nAnn\rBob\rCy\n", {"take": 1}),
        (b"Ann\r\nBob\n", {"take": 1}),
        (b"Members,\nname,town\nAnn,A\nBob,B\n", {"header": True, "csv": True}),
        (b"sep=,\nAnn\n", {"csv": True}),
        (b'id,text\n1,"a\nb"\n', {"header": True}),
        (b'[\n"Ann",\n"Bob"\n]\n', {}),
        (b'["Ann", "Bob"]\n', {}),
        (b'[Board "1"]\n[Deal "N:- - - -"]\n', {}),
    ],
)
def test_both_allow_a_doubtful_list_only_in_literal_terms(both, data, members):
    assert both(data, **members) == (None, None)
    ours, theirs = both(data, literal=True, **members)
    assert ours == theirs is not None
