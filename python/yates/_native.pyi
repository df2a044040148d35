from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

CARD_NAMES: list[str]
DESCRIPTORS: bytes

def index_range(start: int, count: int | None, end: int | None) -> tuple[int, int]: ...
def require_threads(threads: int) -> None: ...

class Engine:
    seed: int
    max_value: int
    row_len: int
    warnings: list[str]
    hands: list[tuple[str, int]]
    @staticmethod
    def permutations(fields: Mapping[str, Any]) -> Engine: ...
    @staticmethod
    def deals(fields: Mapping[str, Any]) -> Engine: ...
    def require_dtype(self, name: str, limit: int) -> None: ...
    def search(
        self, start: int, count: int | None, end: int | None, threads: int | None
    ) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]: ...
    def fill(self, start: int, out: NDArray[Any], threads: int | None) -> None: ...
