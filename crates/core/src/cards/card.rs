//! One playing card.

use std::fmt;

/// A card's suit, lowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Suit {
    Clubs,
    Diamonds,
    Hearts,
    Spades,
}

/// A card's rank, lowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Rank {
    Two,
    Three,
    Four,
    Five,
    Six,
    Seven,
    Eight,
    Nine,
    Ten,
    Jack,
    Queen,
    King,
    Ace,
}

impl Suit {
    /// Lowest first.
    pub const ALL: [Self; 4] = [Self::Clubs, Self::Diamonds, Self::Hearts, Self::Spades];
    pub(crate) const LETTERS: &str = "cdhs";

    /// `name` is like `spades` or `spade`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let singular = name.strip_suffix('s').unwrap_or(name);
        ["club", "diamond", "heart", "spade"]
            .iter()
            .position(|&suit| suit == singular)
            .map(|at| Self::ALL[at])
    }
}

impl Rank {
    /// Lowest first.
    pub const ALL: [Self; 13] = {
        use Rank::*;
        [
            Two, Three, Four, Five, Six, Seven, Eight, Nine, Ten, Jack, Queen, King, Ace,
        ]
    };
    pub(crate) const LETTERS: &str = "23456789TJQKA";

    /// `2` to `9`, `T`, `J`, `Q`, `K` or `A`.
    pub fn letter(self) -> char {
        Self::LETTERS.as_bytes()[self as usize].into()
    }
}

/// One of the 52 cards, or a joker. It prints as `2c` … `Th` … `As`, or `X`.
///
/// ```
/// use yates::{Card, Rank, Suit};
/// let card: Card = "10♥".parse()?;
/// assert_eq!((card.rank(), card.suit()), (Some(Rank::Ten), Some(Suit::Hearts)));
/// assert_eq!((card.code(), card.to_string()), (34, "Th".into()));
/// # Ok::<(), yates::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card(u8);

impl Card {
    /// The joker, which has neither rank nor suit.
    pub const JOKER: Self = Self(52);

    /// The card of this rank and suit.
    pub const fn new(rank: Rank, suit: Suit) -> Self {
        Self(4 * rank as u8 + suit as u8)
    }

    /// The card with this [`code`](Self::code); `None` above 52.
    pub fn from_code(code: u8) -> Option<Self> {
        (code <= Self::JOKER.0).then_some(Self(code))
    }

    /// `4 × rank + suit`, both counted from 0, or 52 for a joker.
    pub const fn code(self) -> u8 {
        self.0
    }

    /// `None` for a joker.
    pub fn rank(self) -> Option<Rank> {
        Rank::ALL.get(usize::from(self.0 / 4)).copied()
    }

    /// `None` for a joker.
    pub fn suit(self) -> Option<Suit> {
        self.rank().map(|_| Suit::ALL[usize::from(self.0 % 4)])
    }

    /// How it prints, with no allocation.
    #[inline]
    pub fn name(self) -> &'static str {
        Self::name_of(self.0)
    }

    #[inline]
    pub(crate) fn name_of(code: u8) -> &'static str {
        const NAMES: &str = "2c2d2h2s3c3d3h3s4c4d4h4s5c5d5h5s6c6d6h6s7c7d7h7s8c8d8h8s9c9d9h9s\
                             TcTdThTsJcJdJhJsQcQdQhQsKcKdKhKsAcAdAhAs";
        let start = 2 * usize::from(code);
        NAMES.get(start..start + 2).unwrap_or("X")
    }
}

/// Different cards without jokers as a set: bit `16 × suit + rank` for each.
#[inline(always)]
pub fn mask_of(codes: &[u8]) -> u64 {
    static BITS: [u64; 256] = {
        let mut bits = [0; 256];
        let mut code = 0;
        while code < 52 {
            bits[code] = 1 << (16 * (code % 4) + code / 4);
            code += 1;
        }
        bits
    };
    codes
        .iter()
        .fold(0, |mask, &code| mask | BITS[usize::from(code)])
}

impl fmt::Display for Card {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
