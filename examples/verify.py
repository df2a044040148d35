"""Deals one secret deal again, with nothing of Yates. It follows docs/stream-format.md step by step.

    pip install cryptography
    python examples/verify.py KEY_FILE COMMITMENT --salt TEXT --index 0 --hands 13 13 13 13

It is for one deck of 52, and prints the dealt cards of each hand in the game's order.
"""

import argparse
import hashlib
import hmac
import math
import sys
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

DECK = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]


def permutation(key: bytes, salt: str, stream: int, size: int, index: int) -> list[int]:
    block_rows = 1 << (65536 // size).bit_length() - 1
    block, place = divmod(index, block_rows)
    terms = b"yates-2:" + stream.to_bytes(8, "little") + size.to_bytes(4, "little") + salt.encode()
    # This library takes the 4 bytes of the counter and the 12 of the nonce as one.
    cipher = ChaCha20(hmac.digest(key, terms, "sha256"), bytes(4 + 4) + block.to_bytes(8, "little"))
    keystream = Cipher(cipher, mode=None).encryptor()

    groups: list[list[int]] = [[]]
    for bound in range(size, 0, -1):
        if math.prod(groups[-1]) * bound > 2**60:
            groups.append([])
        groups[-1].append(bound)

    row = list(range(size))
    for bounds in groups:
        product = math.prod(bounds)
        words: list[int] = []
        while len(words) < block_rows:
            word = int.from_bytes(keystream.update(bytes(8)), "little")
            if word * product % 2**64 >= 2**64 % product:
                words.append(word)
        word = words[place]
        for bound in bounds:
            die, word = divmod(word * bound, 2**64)
            position = size - bound
            row[position], row[position + die] = row[position + die], row[position]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("key_file", type=Path)
    parser.add_argument("commitment")
    parser.add_argument("--salt", default="")
    parser.add_argument("--stream", type=int, default=0)
    parser.add_argument("--index", type=int, default=0, help="0 for the first deal")
    parser.add_argument("--hands", type=int, nargs="+", default=[52], help="the cards dealt to each hand")
    parser.add_argument(
        "--without", nargs="+", default=[], choices=DECK, metavar="CARD", help="given and dead cards, as Ah"
    )
    args = parser.parse_args()

    try:
        key = bytes.fromhex(args.key_file.read_text("utf-8-sig").strip().removeprefix("yates-secret-"))
    except (OSError, ValueError):
        sys.exit("the key file can't be read as a key")
    # HMAC replaces a long key by its hash, which is the commitment, and pads a short one.
    if len(key) != 32:
        sys.exit(f"the key has {len(key)} bytes, but must have 32")
    if hashlib.sha256(key).hexdigest() != args.commitment.lower():
        sys.exit("the key doesn't match the commitment")
    deck = [card for card in DECK if card not in args.without]
    if sum(args.hands) > len(deck):
        sys.exit(f"the hands need {sum(args.hands)} cards, but there are {len(deck)}")
    cards = [deck[at] for at in permutation(key, args.salt, args.stream, len(deck), args.index)]
    for size in args.hands:
        print(*cards[:size])
        del cards[:size]


if __name__ == "__main__":
    main()
