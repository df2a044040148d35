"""Card deals."""

from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arguments import U32_MAX, seed_or_drawn, text, whole, whole_or_none
from ._native import CARD_NAMES, Engine
from ._server import Server
from ._table import Table

_JOKER = len(CARD_NAMES) - 1
_Value = TypeVar("_Value")


def card_names(codes: ArrayLike) -> NDArray[np.str_]:
    """The names of card codes, in an array of the same shape.

    >>> card_names([0, 34, 51, 52]).tolist()
    ['2c', 'Th', 'As', 'X']
    """
    array = np.asarray(codes)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"codes has dtype {array.dtype}, but card codes are integers")
    if (wrong := array[(array < 0) | (array > _JOKER)]).size:
        raise ValueError(f"codes holds {wrong[0]}, but card codes are 0 to {_JOKER}")
    return np.array(CARD_NAMES)[array.astype(np.intp)]


def _by_hand(
    name: str, values: Mapping[str, _Value] | Iterable[tuple[str, _Value]]
) -> list[tuple[str, _Value]]:
    try:
        pairs = values.items() if isinstance(values, Mapping) else values
        return [(text("a hand's name", hand), value) for hand, value in pairs]
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {values!r}, but must be a dict with hands' names as keys") from None


class Deals(Table):
    """An endless table of card deals. A row holds card codes, hand after hand.

    >>> deals = Deals("holdem", seed=3, players=3, give={"p1": "AhAd", "board": "Kd 2c 7s"}, dead="9c")
    >>> deals.names(deals[0])
    {'p1': 'Ah Ad', 'p2': '2s 6h', 'p3': '8h 5c', 'board': 'Kd 2c 7s 7d Tc'}

    Args:
        game: ``deck``, ``blackjack``, ``bridge``, ``holdem``, ``omaha``, ``draw`` or ``skat``.
        players: For ``holdem``, ``omaha`` and ``draw``; 2 by default.
        hands: Names and sizes of hands, in place of the game's.
        cards: The cards of one deck, in place of the game's.
        decks: How many decks are shuffled together.
        jokers: Jokers added to each deck.
        give: From a hand's name to cards that it holds in every deal.
        dead: Cards that are never dealt.

    The other arguments are those of :class:`Permutations`.
    """

    _METHOD = "Deal"

    def __init__(
        self,
        game: str = "deck",
        seed: SupportsIndex | None = None,
        *,
        stream: SupportsIndex = 0,
        players: SupportsIndex | None = None,
        hands: Mapping[str, SupportsIndex] | Iterable[tuple[str, SupportsIndex]] | None = None,
        cards: str = "",
        decks: SupportsIndex | None = None,
        jokers: SupportsIndex = 0,
        give: Mapping[str, str] | None = None,
        dead: str = "",
        dtype: DTypeLike = np.int64,
        threads: SupportsIndex | None = None,
        server: str | Server | None = None,
    ) -> None:
        sizes = _by_hand("hands", hands or {})
        fields = {
            "game": text("game", game),
            "seed": seed_or_drawn(seed),
            "stream": whole("stream", stream),
            "players": whole_or_none("players", players, 0, U32_MAX),
            "hands": [(name, whole(f"hands[{name!r}]", size, 0, U32_MAX)) for name, size in sizes],
            "cards": text("cards", cards),
            "decks": whole_or_none("decks", decks, 0, U32_MAX),
            "jokers": whole("jokers", jokers, 0, U32_MAX),
            "give": [(name, text(f"give[{name!r}]", cards)) for name, cards in _by_hand("give", give or {})],
            "dead": text("dead", dead),
        }
        super().__init__(fields, _JOKER, dtype, threads, server)

    def _make_engine(self) -> Engine:
        return Engine.deals(**self._fields)

    def _request_fields(self) -> dict[str, Any]:
        hands = [{"name": name, "size": size} for name, size in self._fields["hands"]]
        return {**self._fields, "hands": hands, "give": dict(self._fields["give"])}

    @property
    def hands(self) -> dict[str, slice]:
        """Each hand's columns, as in ``deals[:1000][:, deals.hands["north"]]``."""
        hands = self._engine.hands
        ends = accumulate(size for _, size in hands)
        return {name: slice(end - size, end) for (name, size), end in zip(hands, ends, strict=True)}

    def names(self, row: ArrayLike) -> dict[str, str]:
        """One deal as text, by hand."""
        cards = card_names(row)
        if cards.shape != (self._row_len,):
            raise ValueError(f"row has shape {cards.shape}, but one deal has {self._row_len} cards")
        return {name: " ".join(cards[columns]) for name, columns in self.hands.items()}
