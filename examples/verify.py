"""Runs a terms file with nothing of Yates. It follows docs/request-files.md and docs/stream-format.md.

    pip install cryptography
    python examples/verify.py TERMS.json HASH --salt TEXT [--key-file KEY]

It prints permutations, a shuffled list, or for each deal its index and a line for each hand.

It can't check a tally, strata, a condition, ranges, `cards`, standard cards that aren't written like
"As Kd", or a list in UTF-16. It says so, and exits with status 3.
"""

import argparse
import codecs
import hashlib
import hmac
import itertools
import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low
from typing import Any, NoReturn

try:
    from cryptography.hazmat.primitives.ciphers import Cipher
    from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20
except ImportError:
    print("this script needs ChaCha20: pip install cryptography", file=sys.stderr)
    sys.exit(3)

MAX_FILE_BYTES = 16 << 20

# What each member may be: a type, a number's limit, a set of names, a list of one of those, or an object.
# The member "*" stands for any name.
U32 = 2**32
U64 = 2**64
SPAN = {"seed": U64, "stream": U64, "start": U64, "literal": bool}
ROWS = SPAN | {
    "count": U64,
    "encoding": {"ENCODING_UNSPECIFIED", "ENCODING_READABLE", "ENCODING_PACKED"},
    "algorithm": {"ALGORITHM_UNSPECIFIED", "ALGORITHM_XOSHIRO_V1", "ALGORITHM_CHACHA20_V2"},
}
DEAL = ROWS | {
    **dict.fromkeys(["game", "cards", "dead", "condition"], str),
    **dict.fromkeys(["players", "decks", "jokers"], U32),
    "give": {"*": str},
    "ranges": {"*": str},
    "hands": [{"name": str, "size": U32}],
    "deck": [{"name": str, "copies": U32}],
    "end": U64,
}
FILE = {
    "yates": U32,
    "permute": ROWS | {"size": U32, "take": U32, "first": U32, "strata": [U32]},
    "deal": DEAL,
    "tally": {"deals": DEAL, "averages": [str], "frequencies": [{"expressions": [str]}], "lastOnly": bool},
    "shuffle": SPAN | {"file": str, "sha256": str, "header": bool, "take": U32, "zero": bool, "csv": bool},
    "boards": {"firstBoard": U32, "dealer": str, "vulnerable": str, "event": str, "date": str},
    "commitment": str,
    "saltFrom": str,
}

STANDARD_CARDS = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
SEATS = ["north", "east", "south", "west"]

# These break or reorder a line of text.
GARBLING = "[\u2028-\u202e\u2066-\u2069]"

Json = dict[str, Any]


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def cannot_check(what: str) -> NoReturn:
    print(f"this script can't check {what}: use yates run", file=sys.stderr)
    sys.exit(3)


def without_repeats(members: list[tuple[str, Any]]) -> Json:
    require(len(dict(members)) == len(members), "a member is repeated")
    return dict(members)


def bare_number(digits: str) -> int:
    require(digits.isdigit() and int(digits) < 2**53, f"{digits} is not a plain integer below 2^53")
    return int(digits)


def checked(value: Any, rule: Any, path: str) -> Any:
    """``value``, with integers for the numbers that are in quotes."""
    wrong = f"{path} can't be {ascii(value)[:80]}"
    if isinstance(rule, dict):
        require(isinstance(value, dict), wrong)
        for name in value:
            checked(name, str, path)
            require(name in rule or "*" in rule, f"the member {name!a} of {path} is not allowed")
        return {name: checked(each, rule.get(name, rule.get("*")), name) for name, each in value.items()}
    if isinstance(rule, list):
        require(isinstance(value, list), wrong)
        return [checked(each, rule[0], path) for each in value]
    if isinstance(rule, int):
        require(type(value) in (int, str) and re.fullmatch("0|[1-9][0-9]{0,19}", str(value)), wrong)
        require(int(value) < rule, wrong)
        return int(value)
    require(isinstance(value, str) and value in rule if isinstance(rule, set) else type(value) is rule, wrong)
    if rule is str:
        require(not re.search("[\ud800-\udfff]", value), wrong)
    return value


def read_terms(path: Path, published_hash: str) -> Json:
    raw = path.read_bytes()
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if is_utf16 else "utf-8-sig")
    require(len(text.encode()) <= MAX_FILE_BYTES, f"the file is longer than {MAX_FILE_BYTES} bytes")
    own_hash = hashlib.sha256(text.replace("\r", "").encode()).hexdigest()
    require(own_hash == published_hash.strip().lower(), f"the file is not the published one: {own_hash:.12}")

    parsed = json.loads(text, object_pairs_hook=without_repeats, parse_int=bare_number)
    require(not re.search("(?i)yates-secret-[0-9a-f]", json.dumps(parsed)), "the file holds a key")
    version = parsed.get("yates") if isinstance(parsed, dict) else None
    require(version in (1, 2), "it is no request file of version 1 or 2")
    terms: Json = checked(parsed, FILE, "the file")
    subjects = [name for name in ("permute", "deal", "tally", "shuffle") if name in terms]
    require(len(subjects) == 1, "it must have exactly one of permute, deal, tally and shuffle")
    require("boards" not in terms or "deal" in terms, "boards is only for a deal")
    require("commitment" in terms and terms.get("saltFrom", "").strip(), "terms need commitment and saltFrom")
    request = terms["tally"].get("deals", {}) if "tally" in terms else terms[subjects[0]]
    require("seed" not in request, "terms have no seed")
    if version == 1:
        require(not {"literal", "csv"} & set(request), "version 1 has no members literal and csv")
        request["literal"] = True
    is_secret = "shuffle" in terms or request.get("algorithm") == "ALGORITHM_CHACHA20_V2"
    require(is_secret, "the algorithm of terms is ALGORITHM_CHACHA20_V2")
    return terms


def read_key(path: Path, commitment: str) -> bytes:
    # HMAC would replace a longer key by its hash, which is the commitment, and pad a shorter one.
    text = re.fullmatch("(?i)yates-secret-([0-9a-f]{64})", path.read_text("utf-8-sig").strip())
    require(text, f"{path} holds no key of 32 bytes")
    key = bytes.fromhex(text[1] if text else "")
    require(hashlib.sha256(key).hexdigest() == commitment.lower(), "the key doesn't match the commitment")
    return key


def permutation(key: bytes, salt: str, stream: int, size: int, take: int, index: int) -> list[int]:
    block_rows = 1 << max(65536 // size, 1).bit_length() - 1
    block, place = divmod(index, block_rows)
    message = b"yates-2:" + stream.to_bytes(8, "little") + size.to_bytes(4, "little") + salt.encode()
    # This library takes the 4 bytes of the counter and the 12 of the nonce as one.
    cipher = ChaCha20(hmac.digest(key, message, "sha256"), bytes(4 + 4) + block.to_bytes(8, "little"))
    keystream = Cipher(cipher, mode=None).encryptor()

    # A position that is missing still holds itself.
    row: dict[int, int] = {}
    position = 0
    while position < take:
        bounds: list[int] = []
        for bound in range(size - position, 0, -1):
            if math.prod(bounds) * bound > 2**60:
                break
            bounds.append(bound)
        product = math.prod(bounds)
        words: list[int] = []
        while len(words) < block_rows:
            word = int.from_bytes(keystream.update(bytes(8)), "little")
            if word * product % 2**64 >= 2**64 % product:
                words.append(word)
        word = words[place]
        for bound in bounds:
            die, word = divmod(word * bound, 2**64)
            target = position + die
            row[position], row[target] = row.get(target, target), row.get(position, position)
            position += 1
    return [row[position] for position in range(take)]


def rows(request: Json, key: bytes, salt: str, size: int, take: int) -> Iterator[tuple[int, list[int]]]:
    """Each row with its index."""
    require(take <= size, f"{take} are to be taken, but there are only {size}")
    start = request.get("start", 0)
    count = request.get("count", request.get("end", start + 1) - start)
    end = request.get("end", U64)
    require(start <= end and start + count < U64, "the indexes are out of range")
    for index in range(start, min(start + count, end)):
        yield index, permutation(key, salt, request.get("stream", 0), size, take, index) if take else []


def print_permutations(request: Json, key: bytes, salt: str) -> None:
    if request.get("strata"):
        cannot_check("strata")
    size: int = request.get("size", 0)
    take: int = request.get("take", size)
    first = request.get("first", 0)
    require(take > 0 and first + size <= U32, "size, take or first is out of range")
    for _, row in rows(request, key, salt, size, take):
        print(*(first + value for value in row))


def end_of_lines(body: bytes, request: Json) -> bytes:
    if request.get("zero"):
        return b"\0"
    return b"\r" if b"\r" in body and b"\n" not in body else b"\n"


def split_list(body: bytes, request: Json) -> list[bytes]:
    """The entries, each with its end if it has one."""
    if not request.get("csv"):
        end = end_of_lines(body, request)
        return re.findall(b"[^%b]*%b|[^%b]+" % (end, end, end), body)
    records = []
    start = at = 0
    # Either a whole field in quotes, a quote that is never closed, or a line end.
    stops = re.compile(rb'(?<![^,;\t\r\n])"(?:[^"]*"(?:"[^"]*")*(?!"))?|\r{0,2}\n|\r')
    while stop := stops.search(body, at):
        require(stop[0] != b'"', "a quote is never closed")
        at = stop.end()
        if not stop[0].startswith(b'"'):
            records.append(body[start:at])
            start = at
    return [record for record in [*records, body[start:]] if record.strip(b"\r\n")]


def line_end(entry: bytes) -> bytes:
    return b"\r\n" if entry.endswith(b"\r\n") else entry[-1:]


def is_blank(entry: bytes, request: Json) -> bool:
    if request.get("csv"):
        return bool(re.fullmatch(rb'(?:[\s,;]|""(?!"))*', entry))
    return not entry.removesuffix(b"\0" if request.get("zero") else b"").strip()


def entries_of(body: bytes, request: Json) -> list[bytes]:
    """Those that count, the header too, each with its end."""
    entries = split_list(body, request)
    if "take" in request and not request.get("literal"):
        entries = [entry for entry in entries if not is_blank(entry, request)]
    ends = (b"\n", b"\r") if request.get("csv") else (end_of_lines(body, request),)
    if entries and not entries[-1].endswith(ends):
        end = line_end(entries[-2]) if len(entries) > 1 else ends[0]
        entries[-1] += end[-1:] if entries[-1].endswith(b"\r") else end
    return entries


def width(entry: bytes, separator: bytes) -> int:
    """The cells up to the last that isn't empty. ``separator`` is a pattern."""
    unquoted = re.sub(rb'(?<![^,;\t])(?:"[^"]*")+', lambda field: re.sub(rb"[,;\t]", b"x", field[0]), entry)
    cells = re.split(separator, unquoted)
    return max((at + 1 for at, cell in enumerate(cells) if re.search(rb'[^\s"]', cell)), default=0)


def has_title(entries: list[bytes], request: Json) -> bool:
    """Whether most entries have several columns, and the first has too few to be their header."""
    lengths = itertools.accumulate(map(len, entries))
    sample = [entry for entry, length in zip(entries, lengths, strict=True) if length <= 1 << 20]
    sample = list(itertools.islice((entry for entry in sample if not is_blank(entry, request)), 100))
    for comma in [b",(?! )", b","] if request.get("csv") else [b",(?! )"]:
        widths = [[width(entry, separator) for entry in sample] for separator in (comma, b";", b"\t")]
        tables = [(each[0], median_low(each)) for each in widths if each and median_low(each) > 1]
        if tables and not any(first > 1 and first + 1 >= usual for first, usual in tables):
            return True
    return False


def is_no_list(text: bytes, lines: int) -> bool:
    """Whether it has the commonest formats that yates refuses."""
    start = text[: 64 << 10].removeprefix(codecs.BOM_UTF8).lstrip()
    tags = set(re.findall(rb'(?:^|[\r\n])\[(Event|Site|Board|Deal) "', start))
    if len(tags) > 1 or re.match(rb"(?i)<\?xml|<!doctype|BEGIN:V|-----BEGIN ", start):
        return True
    document = text.decode("utf-8-sig", "replace").lstrip()
    try:
        value, end = json.JSONDecoder().raw_decode(document)
    except ValueError:
        return False
    return isinstance(value, list | dict) and (lines == 1 or "\n" in document[:end])


def check_list(text: bytes, entries: list[bytes], request: Json) -> None:
    """What only a literal request may have."""
    name, has_header = request["file"].lower(), request.get("header", False)
    lines = 0 if name.endswith((".jsonl", ".ndjson")) else len(entries)
    require(request.get("zero") or not is_no_list(text, lines), "the file is no list")
    require(max(map(len, entries), default=0) <= 64 << 20, "an entry is too long")
    if entries and (has_header or request.get("csv") or name.endswith((".csv", ".tsv", ".tab"))):
        require(not re.fullmatch(rb'(?i)"?sep=.?"?\s*', entries[0]), "the first entry names the separator")
        for entry in [] if request.get("zero") else entries:
            fields = re.findall(rb'(?<![^,;\t|]) *("(?:[^"]*"(?:"[^"]*")*(?!"))?)', entry)
            require(b'"' not in fields, "a line break inside quotes would tear a row apart")
        for entry in entries if "take" in request else []:
            require(not is_blank(entry[:-1], {"csv": True}), "an empty row could be drawn")
    if entries and has_header:
        require(not is_blank(entries[0], request) and not has_title(entries, request), "there is a title")
    if "take" in request:
        has_return = not request.get("csv") and any(
            re.search(rb"(?s)\r[^\r\n].*\n", each) for each in entries
        )
        is_mixed = has_return or len(set(map(line_end, entries))) > 1
        require(request.get("zero") or not is_mixed, "the line ends are mixed")
        contents = {entry[:-1].strip() for entry in entries[has_header:]}
        require(len(contents) == len(entries[has_header:]), "an entry is repeated")


def print_list(request: Json, key: bytes, salt: str, folder: Path) -> None:
    name = request.get("file", "")
    is_name = name not in ("", ".", "..", "-") and not re.search(r"[/\\:\0-\x1f\x7f-\x9f]", name)
    require(is_name, f"{name!a} is not the name of a file")
    require(not (request.get("csv") and request.get("zero")), "csv and zero exclude each other")
    require(request.get("take") != 0, "take is 0")
    text = (folder / name).read_bytes()
    require(hashlib.sha256(text).hexdigest() == request.get("sha256", "").lower(), "the list has changed")
    if not request.get("zero") and text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        cannot_check("a list in UTF-16")
    body = text.removeprefix(codecs.BOM_UTF8)
    entries = entries_of(body, request)
    if not request.get("literal"):
        check_list(text, entries, request)
    header = entries[:1] if request.get("header") else []
    entries = entries[len(header) :]
    for _, row in rows(request, key, salt, len(entries), request.get("take", len(entries))):
        sys.stdout.buffer.writelines([*header, *(entries[at] for at in row)])


def look_of(name: str) -> str:
    """Names that a reader would take for one have the same."""
    return re.sub(r"[\s\u200b\ufeff\"]", "", unicodedata.normalize("NFKC", name)).lower()


def as_typed(name: str, is_literal: bool) -> str:
    """The same for all the ways to type a card's name."""
    if is_literal:
        return name.lower()
    straight = re.sub(r"\s", " ", name.translate(str.maketrans("\u2019\u2018\u02bc\xb4“”", "''''\"\"")))
    return unicodedata.normalize("NFC", straight).lower()


def deck_of(request: Json, game: str) -> list[str]:
    """All cards, sorted by code."""
    copies: dict[str, int] = {}
    if request.get("deck"):
        require(game == "deck" and not request.get("jokers"), "named cards have no game and no jokers")
        for kind in request["deck"]:
            name = kind.get("name", "").strip()
            is_valid = 0 < len(name.encode()) <= 100 and not re.search(r"[|*\0-\x1f\x7f-\x9f]", name)
            require(is_valid and kind.get("copies"), f"the card {name!a} is not valid")
            copies[name] = copies.get(name, 0) + kind["copies"]
        typed = {as_typed(name, request.get("literal", False)) for name in copies}
        require(len(typed) == len(copies) <= 256, "the kinds of card are not valid")
        are_clear = len(set(map(look_of, copies))) == len(copies) and not re.search(GARBLING, "".join(copies))
        require(are_clear or request.get("literal"), "a card's name could be taken for another")
    else:
        copies = dict.fromkeys(STANDARD_CARDS[20 if game == "skat" else 0 :], 1)
        copies["X"] = request.get("jokers", 0)
    decks = request.get("decks") or (6 if game == "blackjack" else 1)
    require(decks <= 1000 and decks * sum(copies.values()) <= 100_000, "there are too many cards")
    return [name for name, count in copies.items() for _ in range(count * decks)]


def take_out(text: str, deck: list[str], request: Json) -> list[str]:
    """Removes the cards that ``text`` lists from the deck, and returns them."""
    is_named, is_literal = bool(request.get("deck")), request.get("literal", False)
    if not is_named and not set(text.split()) <= {*STANDARD_CARDS, "X"}:
        cannot_check(f"cards that are written as {text!a}")
    cards = []
    for name in text.split("|") if is_named and text.strip() else text.split():
        typed = as_typed(name.strip(), is_literal)
        spellings = {card for card in set(deck) if as_typed(card, is_literal) == typed}
        copies = [at for at, card in enumerate(deck) if card in spellings]
        require(copies, f"the deck has no {name!a} left")
        cards.append(deck.pop(copies[0]))
    return cards


def hands_of(request: Json, game: str, live_cards: int) -> dict[str, int]:
    count = request.get("players") or 2
    require(count < 1000, "there are too many players")
    players = [f"p{number + 1}" for number in range(count)]
    games = {
        "deck": {"deck": live_cards},
        "blackjack": {"shoe": live_cards},
        "bridge": dict.fromkeys(SEATS, 13),
        "holdem": dict.fromkeys(players, 2) | {"board": 5},
        "omaha": dict.fromkeys(players, 4) | {"board": 5},
        "draw": dict.fromkeys(players, 5),
        "skat": {"p1": 10, "p2": 10, "p3": 10, "skat": 2},
    }
    require(game in games, f"there is no game {game!a}")
    own = [(hand.get("name", ""), hand.get("size", 0)) for hand in request.get("hands", [])]
    has_players = not own and game in ("holdem", "omaha", "draw")
    require(has_players or not request.get("players"), "this game has no players")
    hands = without_repeats(own) or games[game]
    are_valid = all(size and re.fullmatch("[a-z][a-z0-9_]{0,63}", name) for name, size in hands.items())
    require(are_valid and len(hands) <= 1000, "a hand is not valid")
    return hands


def print_deals(request: Json, key: bytes, salt: str) -> None:
    for member in ("condition", "ranges", "cards"):
        if request.get(member):
            cannot_check(f"a deal with {member}")
    game = request.get("game", "").lower() or "deck"
    is_named = bool(request.get("deck"))
    deck = deck_of(request, game)
    take_out(request.get("dead", ""), deck, request)
    hands = hands_of(request, game, len(deck))
    given: dict[str, list[str]] = {}
    for name, text in request.get("give", {}).items():
        spellings = [name.lower(), *(seat for seat in SEATS if seat[0] == name.lower())]
        hand = next((each for each in spellings if each in hands), "")
        require(hand and hand not in given, f"{name!a} is no hand, or is given cards twice")
        given[hand] = take_out(text, deck, request)
        require(len(given[hand]) <= hands[hand], f"{hand} is given too many cards")
    open_places = sum(hands.values()) - sum(map(len, given.values()))
    for index, row in rows(request, key, salt, len(deck), open_places):
        dealt = (deck[at] for at in row)
        print("deal", index)
        for hand, size in hands.items():
            cards = given.get(hand, [])
            cards = cards + [next(dealt) for _ in range(size - len(cards))]
            print(f"{hand}:", ("|" if is_named else " ").join(cards))


def check_boards(terms: Json) -> None:
    """They change no card, but yates would refuse these."""
    boards = terms.get("boards", {})
    is_bridge = terms["deal"].get("game", "").lower() == "bridge" or terms["deal"].get("hands")
    require(is_bridge or not boards, "boards is only for bridge")
    require(boards.get("firstBoard") != 0, "boards count from 1")
    for name, spellings in [
        ("dealer", "north|east|south|west|[nesw]"),
        ("vulnerable", "none|love|-|n[-/]?s|e[-/]?w|all|both"),
    ]:
        is_known = name not in boards or re.fullmatch(spellings, boards[name].strip().lower())
        require(is_known, f"{name} is unknown")
    require(all(len(str(value).encode()) <= 200 for value in boards.values()), "a board's text is too long")
    for text in (boards.get(name, "") for name in ("event", "date")):
        dense = re.sub(r"[\s\\\0-\x1f\x7f-\x9f]", "", text) + '"'
        has_tag = re.search(r'(?ai)\[(board|deal|dealer|vulnerable|event|date)"', dense)
        is_plain = not has_tag and not re.search(GARBLING, text)
        require(is_plain or terms["deal"].get("literal"), f"{text!a} would not stay mere text")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("terms", type=Path)
    parser.add_argument("hash", help="as it was published before the salt was known")
    parser.add_argument("--salt", required=True)
    parser.add_argument("--key-file", type=Path, help="by default, the .key file beside the terms")
    args = parser.parse_args()
    try:
        terms = read_terms(args.terms, args.hash)
        is_plain = len(args.salt) <= 1024 and re.fullmatch("[!-~]+( [!-~]+)*", args.salt)
        require(is_plain, "the salt must be printable ASCII, with no space at either end or doubled")
        key = read_key(args.key_file or args.terms.with_suffix(".key"), terms["commitment"])
        if "permute" in terms:
            print_permutations(terms["permute"], key, args.salt)
        elif "shuffle" in terms:
            print_list(terms["shuffle"], key, args.salt, args.terms.parent)
        elif "deal" in terms:
            check_boards(terms)
            print_deals(terms["deal"], key, args.salt)
        else:
            cannot_check("a tally")
    except (OSError, ValueError, RecursionError) as error:
        # The text at fault may hold a key.
        print("refused:", re.sub("(?i)[0-9a-f]{16,}", "...", str(error)), file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
