from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

CARD_NAMES: list[str]
DESCRIPTORS: bytes

class Engine:
    row_len: int
    warnings: list[str]
    hands: list[tuple[str, int]]
    @staticmethod
    def permutations(
        size: int, seed: int, stream: int, take: int | None, first: int, strata: list[int] | None
    ) -> Engine: ...
    @staticmethod
    def deals(
        game: str,
        seed: int,
        stream: int,
        players: int | None,
        hands: list[tuple[str, int]],
        cards: str,
        decks: int | None,
        jokers: int,
        give: list[tuple[str, str]],
        dead: str,
        condition: str,
    ) -> Engine: ...
    def search(
        self, start: int, count: int | None, end: int | None, threads: int | None
    ) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]: ...
    def fill(self, start: int, out: NDArray[Any], threads: int | None) -> None: ...
