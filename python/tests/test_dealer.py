"""`yates dealer` against Debian's `dealer`, and club files against endplay."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import scipy.stats
from endplay.parsers import lin, pbn
from endplay.types import Player, Vul

DEALER = shutil.which("dealer")
EXAMPLES = sorted(Path(DEALER).parents[1].glob("share/doc/dealer/examples/Descr.*")) if DEALER else []
needs_dealer = pytest.mark.skipif(not DEALER, reason="needs dealer")

DEALS = [
    "north SAKQJT98765432 east HAKQT5, DA5432, CK32 south HJ98764, DKQJT, CAQJ west H32, D9876, CT987654",
    "north SA2, HK3, DQ54, CJT9876 east SKQJT987654, H, D32, CA "
    "south S3, HAQJT987654, D6, C2 west H2, DAKJT987, CKQ543",
]
ACTIONS = [
    "printall,",
    "printew, printcompact, printcompact(hcp(north))",
    "printoneline, printoneline(cccc(east))",
    "print(west, north), average hcp(west), print(east)",
    'printes("a\\n", -1 - losers(south), \\n, "b")',
    'average "x y" hcp(east) * 1000000 / 7, average "" 0 - 100000, average imps(score(vul, x4S, 10))',
    'frequency "f" (hcp(north), 9, 11), frequency(hcp(north), 11, 12), frequency(0 - hcp(north), -30, -20)',
    'frequency "two" (hcp(north), 9, 10, spades(north), -1, 3)',
    "",
]


def run(program, script, *flags):
    output = subprocess.run(
        [*program, "-s", "1", *flags], input=script.encode(), capture_output=True, check=True
    ).stdout
    return re.sub(r"Time needed +\d+\.\d{3} sec", "", output.decode())


@pytest.fixture
def ours(binary):
    return [binary, "dealer"]


@needs_dealer
@pytest.mark.parametrize("deal", DEALS)
@pytest.mark.parametrize("actions", ACTIONS)
def test_each_action_prints_dealers_bytes(ours, deal, actions):
    for flags in [["-p", "5"], ["-g", "3", "-v", "-u"], ["-g", "99"]]:
        script = f"predeal {deal}\naction {actions}\n"
        assert run(ours, script, *flags) == run([DEALER], script, *flags)
    script = f"generate 9 condition 0 action {actions}"
    assert run(ours, script) == run([DEALER], script)


def numbers_of(output):
    """The counts, and each average."""
    generated, produced = (
        int(re.search(rf"{word} (\d+) hands", output)[1]) for word in ("Generated", "Produced")
    )
    return (
        generated,
        produced,
        [float(mean) for mean in re.findall(r"^(?:.*: )?(-?[\d.]+(?:e[-+]\d+)?)$", output, re.MULTILINE)],
    )


def disagreements(ours, our_script, script):
    """Compares the match rates and the averages. It takes each average's variance from its square."""

    def silent(text):
        head, _, actions = re.sub(r"#.*", "", text).partition("action")
        averaged = re.findall(r'average\s*(?:"[^"]*")?\s*(.*?)\s*,?\s*$', actions, re.MULTILINE)
        both = [f"average {each}, average ({each}) * ({each})" for each in averaged]
        return f"{head} action {', '.join(both)}"

    flags = ["-g", "400000", "-p", "400000"]
    (tried, ours_kept, our_means), (_, kept, means) = (
        numbers_of(run(*each, *flags)) for each in [(ours, silent(our_script)), ([DEALER], silent(script))]
    )
    found = (
        ["rate"] if kept + ours_kept and scipy.stats.binomtest(kept, kept + ours_kept).pvalue < 1e-4 else []
    )
    assert tried == 400_000 and len(means) == len(our_means)
    for at in range(0, len(means), 2):
        variance = our_means[at + 1] - our_means[at] ** 2  # dealer's sums of squares overflow
        if abs(means[at] - our_means[at]) > 4.5 * (variance * (1 / kept + 1 / ours_kept)) ** 0.5:
            found.append(at // 2)
    return found


@needs_dealer
def test_debians_examples_are_there():
    assert len(EXAMPLES) == 17


@needs_dealer
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.suffix)
def test_debians_examples_run_unchanged_and_agree(ours, path):
    assert "Produced" in subprocess.check_output([*ours, "-g", "20000", path], text=True)
    script = path.read_text("latin-1")
    assert disagreements(ours, script, script) == []


@needs_dealer
def test_the_comparison_catches_a_biased_deal(ours):
    script = "condition hcp(north) > 12 action\naverage spades(south)\n"
    assert disagreements(ours, "predeal south SA " + script, script) == ["rate", 0]


def test_a_seed_gives_the_same_output_on_any_threads(ours):
    script = "predeal spades(north) == 5 produce 9000 action printoneline(spades(north)), average hcp(east)"
    output = run(ours, script, "--threads", "1")
    assert output == run(ours, script, "--threads", "2") and output.count(" 5\n") == 9000


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("produce many", "script, line 1, column 9: expected a whole number"),
        ("produce 1e6", "expected a whole number"),
        ("action printall,\nprintal", "line 2, column 1"),
        ("action average tricks(north, notrump)", "endplay"),
        ("action evalcontract", "endplay"),
        ("predeal north SA south SKA", "column 24: As is predealt twice"),
        ("predeal north SAKQJT98765432, HA", "more than 13"),
        ("predeal north SAK spades(north) == 1", "column 19: no deal has this length"),
        ("predeal spades(north) == 7 spades(south) == 7", "no deal has"),
        ("predeal spades(north) == 0 hearts(north) == 0 diamonds(north) == 0 south C2", "no deal has"),
        ("action frequency(cccc(north), 0, 4000, cccc(east), 0, 4000)", "at most 100000 are counted"),
        ("action frequency(1, 3, 2)", "from 3 to"),
        ('action printes("open)', "never closed"),
    ],
)
def test_a_bad_script_is_refused_before_any_output(ours, script, message):
    refusal = subprocess.run(ours, input=script, capture_output=True, text=True)
    assert (refusal.returncode, refusal.stdout) == (2, "") and message in refusal.stderr


def boards_of(parser, text):
    boards = parser.load(io.StringIO(text))
    dealers = [board.dealer for board in boards]
    if parser is pbn:
        # Without a contract, endplay drops the tag and goes by the board's number.
        dealers = map(Player.find, re.findall(r'^\[Dealer "(.)"\]', text, re.MULTILINE))
    return [
        (board.board_num, dealer, board.vul, board.deal.to_pbn())
        for board, dealer in zip(boards, dealers, strict=True)
    ]


@needs_dealer
@pytest.mark.parametrize("marks", ["", "dealer west", "vulnerable NS", "dealer south vulnerable all"])
def test_printpbn_has_dealers_boards(ours, marks):
    script = f"predeal {DEALS[1]} {marks} produce 18 action printpbn"
    theirs = boards_of(pbn, run([DEALER], script, "-v"))
    assert boards_of(pbn, run(ours, script, "-v")) == theirs and len(theirs) == 18
    assert "[" not in run(ours, script, "-q") and "Produced 17" in run(ours, script, "-p", "17")


def test_lin_and_pbn_hold_the_same_boards_and_text_stays_text(binary):
    def deal(*flags):
        boards = ["-n", "18", "--seed", "1", "--start", "6", "--first-board", "7"]
        return subprocess.check_output([binary, "deal", "bridge", *boards, *flags], text=True)

    event = ["--literal", "--event", 'A "B" \\ |pn|x\n[Board "9"]', "--date", "2026-3-1"]
    expected = boards_of(pbn, deal("--format", "pbn"))
    assert expected[0][:3] == (7, Player.south, Vul.both)
    for parser, name in [(pbn, "pbn"), (lin, "lin")]:
        assert boards_of(parser, deal("--format", name, *event)) == expected
        marked = boards_of(parser, deal("--format", name, "--dealer", "E", "--vulnerable", "NS"))
        assert {(board[1].name, board[2].name) for board in marked} == {("east", "ns")}
    assert '[Event "A \\"B\\" \\\\ |pn|x [Board \\"9\\"]"]\n[Site "?"]\n[Date "2026.03.01"]' in deal(
        "--format", "pbn", *event
    )


def test_the_recipe_for_double_dummy_works(binary, tmp_path):
    page = (Path(__file__).parents[2] / "docs/tallies.md").read_text()
    recipe = next(block for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) if "endplay" in block)
    environment = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "-ec", recipe], cwd=tmp_path, env=environment, text=True)
    assert printed == "3NT makes on 2 of 4\n" and "# 2 of 4" in recipe
