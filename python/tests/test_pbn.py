import io
import json
import re
import subprocess

from endplay.parsers import pbn
from endplay.types import Player, Vul

TAGS = "Event Site Date Board West North East South Dealer Vulnerable Deal"
TAGS += " Scoring Declarer Contract Result Generator"
VULNERABLE = "none ns ew both ns ew both none ew both none ns both none ns ew"


def test_endplay_loads_our_boards(binary, tmp_path):
    deal = [binary, "deal", "bridge", "-n", "32", "--seed", "7", "--give", "west=.AKQJT98765.32.4"]
    path = tmp_path / "boards.pbn"
    subprocess.run([*deal, "-o", path], check=True)
    expected = subprocess.check_output([*deal, "--format", "jsonl"]).splitlines()
    with path.open() as file:
        boards = pbn.load(file)

    assert len(boards) == 32
    for number, (board, line) in enumerate(zip(boards, expected, strict=True)):
        assert board.board_num == number + 1
        assert board.dealer == Player.find("NESW"[number % 4])
        assert board.vul == Vul[VULNERABLE.split()[number % 16]]
        # endplay accepts doubled cards and short hands, so compare them card by card.
        for seat, cards in json.loads(line)["hands"].items():
            loaded = [card.rank.abbr + card.suit.name[0] for card in board.deal[Player[seat]]]
            assert sorted(loaded) == sorted(cards)
        assert len({str(card) for seat in Player for card in board.deal[seat]}) == 52

    text = path.read_bytes().decode("ascii")
    assert text.count("\n") == text.count("\r\n")
    assert re.findall(r"^\[(\w+) ", text, re.MULTILINE) == TAGS.split() * 32


def test_two_files_that_are_joined_keep_all_their_boards(binary):
    deal = [binary, "deal", "bridge", "--seed", "7", "--format", "pbn", "--stream", "0", "--first-board"]
    joined = "".join(subprocess.check_output([*deal, number], text=True) for number in "12")
    assert [board.board_num for board in pbn.load(io.StringIO(joined))] == [1, 2]
