"""Terms files: the command against the independent verifier, and the manual's three walk-throughs."""

import hashlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from messages import MESSAGES
from test_secret import COMMITMENT, KEY
from test_tables import ROOT, VECTORS

SALT = "42,863.86"
ALGORITHM = '"algorithm": "ALGORITHM_CHACHA20_V2"'
PLEDGE = f'"commitment": "{COMMITMENT}", "saltFrom": "the Dow"'
LIST = b"name\nAnn\nBob\nCy\nDee"
LIST_HASH = f'"sha256": "{hashlib.sha256(LIST).hexdigest()}"'


def terms(subject, members, more="", version=1):
    algorithm = [] if subject == "shuffle" else [ALGORITHM]
    inside = ", ".join(filter(None, [members, *algorithm]))
    return f'{{"yates": {version}, "{subject}": {{{inside}}}, {PLEDGE}{more}}}'


@pytest.fixture
def both(binary, tmp_path):
    """Runs a file with the command and with the verifier."""
    (tmp_path / "t.key").write_text(KEY)
    (tmp_path / "t.key").chmod(0o600)
    (tmp_path / "list").write_bytes(LIST)

    def run(text, *flags, salt=SALT, encoding="utf-8"):
        path = tmp_path / "t.json"
        path.write_bytes(text.encode(encoding))
        digest = hashlib.sha256(text.replace("\r", "").encode()).hexdigest()
        commands = [
            [binary, "run", path, "--sha256", digest, *flags],
            [sys.executable, ROOT / "examples/verify.py", path, digest],
        ]
        return [
            subprocess.run([*command, "--salt", salt], capture_output=True, text=True, timeout=60)
            for command in commands
        ]

    return run


@pytest.mark.parametrize(
    "text",
    [
        terms("permute", '"size": 9, "first": "1", "count": 3, "start": 4095, "stream": 2'),
        terms("permute", '"size": 9, "count": 2', version=2),
        terms("shuffle", f'"file": "list", {LIST_HASH}, "literal": true', version=2),
        terms("permute", '"size": 4000000000, "take": 5, "start": "18446744073709551614"'),
        terms("shuffle", f'"file": "list", {LIST_HASH}, "header": true, "take": 3, "start": 7'),
        terms("shuffle", f'"file": "list", {LIST_HASH}, "zero": true').replace(", ", ",\r\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_print_the_same_rows(both, text, encoding):
    ours, theirs = both(text, encoding=encoding)
    assert (ours.returncode, theirs.returncode) == (0, 0), ours.stderr + theirs.stderr
    assert ours.stdout == theirs.stdout != ""


@pytest.mark.parametrize(
    "members",
    [
        "",
        '"game": "Bridge", "count": 2, "give": {"S": "As Kd", "north": ""}',
        '"game": "blackjack", "jokers": 1, "dead": "X As", "start": 127, "end": 130',
        '"game": "omaha", "players": 3, "count": 5, "end": 2',
        '"game": "skat", "decks": 2',
        '"game": "draw", "hands": [{"name": "a", "size": 1}], "give": {"a": "2c"}',
        '"deck": [{"name": "b b", "copies": 3}, {"name": "É", "copies": 5}, {"name": " b b", "copies": 1}], '
        '"dead": "é", "give": {"deck": "B B|É"}',
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_both_deal_the_same_cards(both, members, version):
    ours, theirs = both(terms("deal", members, version=version), "--format", "jsonl")
    separator = "|" if "copies" in members else " "
    lines = []
    for deal in map(json.loads, ours.stdout.splitlines()):
        lines.append(f"deal {deal['index']}")
        lines += [f"{hand}: {separator.join(cards)}" for hand, cards in deal["hands"].items()]
    assert theirs.stdout.splitlines() == lines != [], theirs.stderr


def test_both_find_a_name_however_it_is_typed(both):
    deck = [{"name": 'Ann\u2019s "Cafe\u0301"', "copies": 2}, {"name": "b", "copies": 3}]
    members = json.dumps({"deck": deck, "dead": "ann's “café”"})[1:-1]
    ours, theirs = both(terms("deal", members, version=2), "--format", "jsonl")
    cards = json.loads(ours.stdout)["hands"]["deck"]
    assert len(cards) == 4 and theirs.stdout == f"deal 0\ndeck: {'|'.join(cards)}\n"
    assert [run.returncode for run in both(terms("deal", members, version=1))] == [2, 2]


@pytest.mark.parametrize("case", [case for case in VECTORS["deal"] if "key" in case["request"]])
def test_the_verifier_gives_the_known_deals(verifier, capsys, case):
    request = case["request"]
    verifier.print_deals(request, bytes(range(32)), request.get("salt", ""))
    printed = [line for line in capsys.readouterr().out.splitlines() if ":" in line]
    assert printed == [f"{hand}: {cards}" for deal in case["deals"] for hand, cards in deal.items()]


PERMUTE = terms("permute", '"size": 5')
REFUSED = [
    ("", "isn't JSON"),
    ("[1]", "no request file"),
    ('{"size": 5}', "no request file"),
    ("[" * 100_000, "isn't JSON"),
    (PERMUTE + PERMUTE, "isn't JSON"),
    (PERMUTE + " " * (16 << 20), "longer than 16777216 bytes"),
    (PERMUTE.replace('"yates": 1', '"yates": 3, "new": null'), "version 3"),
    (terms("permute", '"size": 5, "literal": true'), "version 1 is always literal"),
    (terms("shuffle", f'"file": "list", {LIST_HASH}, "csv": true'), 'csv needs "yates": 2'),
    (terms("shuffle", f'"file": "list", {LIST_HASH}, "csv": true, "zero": true', version=2), "exclude each"),
    (terms("deal", f'"game": "{KEY[13:]}"'), "game is"),
    *(
        (PERMUTE.replace('"yates": 1', f'"yates": {one}'), "a bare number from 1 to 2")
        for one in ['"1"', "1.0", "true"]
    ),
    (terms("permute", '"size": 5', ', "note": ""'), '"note" is unknown'),
    (terms("permute", '"size": 5, "Take": 2'), '"permute.Take" is unknown'),
    (terms("deal", '"hands": [{"name": "a", "size": 1, "x": 1}]'), '"deal.hands[0].x" is unknown'),
    (terms("deal", '"game": "bridge"', ', "boards": {"first_board": 2}'), "is unknown"),
    (terms("permute", '"size": 5', ', "yates": 1'), '"yates" is repeated'),
    (terms("permute", '"size": 5, "\\u0073ize": 6'), '"size" is repeated'),
    (terms("deal", '"give": {"deck": "As", "deck": "Ks"}'), '"deck" is repeated'),
    (terms("permute", '"size": 5, "take": null'), "permute.take is null"),
    (terms("permute", '"size": 5', ', "deal": null'), "deal is null"),
    (terms("deal", '"give": {"deck": null}'), "is null"),
    (terms("deal", '"hands": [null]'), "deal.hands[0] is null"),
    (terms("permute", '"size": 5, "encoding": 1'), "one of ENCODING_UNSPECIFIED"),
    (terms("permute", '"size": 5, "encoding": "1"'), "one of ENCODING_UNSPECIFIED"),
    *(
        (terms("permute", f'"size": 5, "stream": {number}'), "in plain digits")
        for number in ["1.0", "1e2", "-0", "-1", "true", '"+1"', '"01"', '" 1"', '"1e2"', '""', f'"{2**64}"']
    ),
    (terms("permute", f'"size": 5, "stream": {2**53}'), "put it in quotes"),
    (terms("permute", '"size": 5, "stream": NaN'), "isn't JSON"),
    (terms("permute", f'"size": {2**32}'), "from 0 to 4294967295"),
    (terms("permute", '"size": {"$serde_json::private::RawValue": "5"}'), "is an object"),
    (terms("permute", '"size": {"$serde_json::private::Number": "5"}'), "is an object"),
    (terms("deal", '"dead": ["As"]'), "must be text"),
    (terms("deal", '"dead": "\\ud800"'), "isn't JSON"),
    (terms("permute", f'"size": 5, "key": "{KEY}"'), "never holds a key"),
    (terms("permute", '"size": 5, "salt": ""'), "never holds a key or a salt"),
    (terms("tally", "").replace(ALGORITHM, '"deals": {"salt": "1"}'), "tally.deals.salt"),
    (PERMUTE.replace("the Dow", KEY.replace("y", "\\u0059")), "saltFrom holds a key"),
    (terms("permute", '"size": 5', ', "deal": {}'), "exactly one of"),
    (f'{{"yates": 1, {PLEDGE}}}', "exactly one of"),
    (terms("permute", '"size": 5, "seed": 0'), "can't have a seed"),
    (PERMUTE.replace("CHACHA20_V2", "XOSHIRO_V1"), "must be ALGORITHM_CHACHA20_V2"),
    (PERMUTE.replace(', "saltFrom": "the Dow"', ""), "both commitment and saltFrom"),
    (PERMUTE.replace("the Dow", " "), "saltFrom is empty"),
    (PERMUTE.replace(f", {PLEDGE}", ""), "has no commitment"),
    ('{"yates": 1, "permute": {"size": 5}}', "has no seed"),
    (PERMUTE.replace(COMMITMENT, "0" * 64), "is not the key of"),
    (PERMUTE.replace(COMMITMENT, "0"), "64 hexadecimal digits"),
    (terms("permute", '"size": 5', ', "boards": {}'), "only for a deal"),
    (terms("deal", '"game": "holdem"', ', "boards": {"firstBoard": 2}'), "only for bridge"),
    (terms("deal", '"game": "bridge"', ', "boards": {"firstBoard": 0}'), "boards count from 1"),
    (terms("deal", '"game": "bridge"', ', "boards": {"dealer": "up"}'), 'boards.dealer is "up"'),
    (terms("permute", '"size": 5, "take": 6'), "take is 6"),
    (terms("deal", '"game": "holdem", "players": 24'), "the hands need"),
    (terms("deal", '"dead": "As As"'), "already given or dead"),
    *(
        (terms("shuffle", f'"file": "{name}", {LIST_HASH}'), "no path")
        for name in ["./list", "/list", "a\\\\list", "C:list", "..", "-", ""]
    ),
    (terms("shuffle", '"file": "list"'), "shuffle.sha256 must be"),
    (terms("shuffle", f'"file": "t.key", {LIST_HASH}'), "is not the list"),
    (terms("shuffle", f'"file": "list", {LIST_HASH}, "take": 0'), "take is 0"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=range(len(REFUSED)))
def test_both_refuse_the_same_files(both, text, message):
    ours, theirs = both(text)
    assert (ours.returncode, ours.stdout) == (2, "") and message in ours.stderr, ours.stderr
    assert (theirs.returncode, theirs.stdout) == (2, "") and theirs.stderr.startswith("refused: ")
    assert KEY[20:50] not in ours.stderr + theirs.stderr


@pytest.mark.parametrize(
    ("members", "more"),
    [
        ('"deck": [{"name": "a b", "copies": 1}, {"name": "a\\u00a0b", "copies": 1}]', ""),
        ('"deck": [{"name": "a\\u202eb", "copies": 2}]', ""),
        ('"game": "bridge"', ', "boards": {"event": "Cup [Deal \\"x\\"]"}'),
        ('"game": "bridge"', ', "boards": {"date": "today\\u2028"}'),
    ],
)
def test_both_allow_a_mistake_only_in_literal_terms(both, members, more):
    for version, literal, status in [(1, "", 0), (2, ', "literal": true', 0), (2, "", 2)]:
        runs = both(terms("deal", members + literal, more, version))
        assert [run.returncode for run in runs] == [status, status]


STORED = ROOT / "tests/released/stored-0.2.0"


@pytest.mark.parametrize("output", sorted(STORED.glob("output/*.list")), ids=lambda path: path.stem)
def test_the_verifier_draws_the_winners_of_stored_terms(output):
    path = STORED / f"{output.stem}.json"
    command = [
        sys.executable,
        ROOT / "examples/verify.py",
        path,
        hashlib.sha256(path.read_bytes()).hexdigest(),
    ]
    assert subprocess.check_output([*command, "--salt", "5 8 21"]) == output.read_bytes()


def test_the_verifier_says_what_to_install():
    # Without its site packages, Python has no cryptography.
    run = subprocess.run([sys.executable, "-S", ROOT / "examples/verify.py"], capture_output=True, text=True)
    assert run.returncode == 3 and run.stderr.endswith("pip install cryptography\n")
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("salt", ["", "1 ", "1  2", "é", "1" * 1025])
def test_both_refuse_the_same_salts(both, salt):
    assert [run.returncode for run in both(PERMUTE, salt=salt)] == [2, 2]


@pytest.mark.parametrize("length", [31, 33, 65])
def test_both_refuse_a_key_of_another_length(both, tmp_path, length):
    key = bytes(range(length))
    (tmp_path / "t.key").write_text(f"yates-secret-{key.hex()}")
    runs = both(PERMUTE.replace(COMMITMENT, hashlib.sha256(key).hexdigest()))
    assert [run.returncode for run in runs] == [2, 2]


@pytest.mark.parametrize(
    "text",
    [
        terms("permute", '"size": 2, "strata": [1, 1]'),
        terms("deal", '"condition": "aces(deck)"'),
        terms("deal", '"game": "holdem", "ranges": {"p1": "AA"}'),
        terms("deal", '"cards": "As Ks"'),
        terms("deal", '"dead": "AQ5.KJ..84"'),
        terms("tally", "").replace(ALGORITHM, f'"deals": {{"count": 1, {ALGORITHM}}}'),
    ],
)
def test_the_verifier_says_what_it_cannot_check(both, text):
    ours, theirs = both(text)
    assert ours.returncode == 0
    assert (theirs.returncode, theirs.stdout) == (3, "") and "can't check" in theirs.stderr


@pytest.fixture(scope="module")
def verifier():
    spec = importlib.util.spec_from_file_location("verify", ROOT / "examples/verify.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("member", ["permute", "deal", "tally"])
def test_the_verifier_knows_every_field_of_the_proto(verifier, member):
    fields = MESSAGES[f"yates.v1.{member.title()}Request"].DESCRIPTOR.fields
    assert {field.json_name for field in fields} - {"key", "salt"} == set(verifier.FILE[member])


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_the_walk_throughs_work_as_printed(binary, serve, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs/secret-deals.md").read_text().replace("127.0.0.1:50051", serve()[1])
    environment = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}

    def printed_by(title):
        [section] = [section for section in page.split("\n## ") if section.startswith(title)]
        script = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
        return subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=environment, text=True)

    for salt_from in re.findall(r'--salt-from "([^"$]*)"', page):
        assert "LOTTO 6aus49" in salt_from and "not held" in salt_from
    assert "Verified: the file holds exactly these 32 boards" in printed_by("A club game")
    assert (tmp_path / "hand-records.txt").read_text().count(": board ") == 32

    winners = printed_by("A prize draw").split()
    assert winners[:2] == winners[2:] and len(set(winners) & {"Ann", "Bob", "Cy", "Dee", "Eve"}) == 2

    dealt_again = re.findall(r"^(?:p1|p2|board): (.*)", printed_by("A poker hand"), re.MULTILINE)
    served = re.findall(r'"cards": "(.*)"', (tmp_path / "cards.json").read_text())
    assert dealt_again == served and len(served) == 3
