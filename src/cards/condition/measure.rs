//! What can be counted in one suit of a hand, as tables over all 8,192 holdings.

use std::sync::OnceLock;

use crate::Suit;

const HOLDINGS: usize = 1 << 13;

/// The names of each count, and what the ace, king, queen, jack and ten are worth in it.
const POINT_COUNTS: [(&[&str], [u8; 5]); 12] = [
    (&["hcp", "hcps"], [4, 3, 2, 1, 0]),
    (&["control", "controls"], [2, 1, 0, 0, 0]),
    (&["ten", "tens", "pt0"], [0, 0, 0, 0, 1]),
    (&["jack", "jacks", "pt1"], [0, 0, 0, 1, 0]),
    (&["queen", "queens", "pt2"], [0, 0, 1, 0, 0]),
    (&["king", "kings", "pt3"], [0, 1, 0, 0, 0]),
    (&["ace", "aces", "pt4"], [1, 0, 0, 0, 0]),
    (&["top2", "pt5"], [1, 1, 0, 0, 0]),
    (&["top3", "pt6"], [1, 1, 1, 0, 0]),
    (&["top4", "pt7"], [1, 1, 1, 1, 0]),
    (&["top5", "pt8"], [1, 1, 1, 1, 1]),
    (&["c13", "pt9"], [6, 4, 2, 1, 0]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Measure {
    Length,
    Losers,
    /// An index into [`POINT_COUNTS`].
    Points(usize),
}

impl Measure {
    /// The measure of a function, and its suit if the name is one.
    pub fn named(name: &str) -> Option<(Self, Option<Suit>)> {
        let points = POINT_COUNTS.iter().position(|(names, _)| names.contains(&name)).map(Self::Points);
        let measure = points.or(matches!(name, "loser" | "losers").then_some(Self::Losers));
        measure.map(|measure| (measure, None)).or(suit_named(name).map(|suit| (Self::Length, Some(suit))))
    }

    /// By holding: bit 0 is the two, and bit 12 the ace.
    pub fn table(self) -> &'static [u8; HOLDINGS] {
        static TABLES: [OnceLock<Box<[u8; HOLDINGS]>>; 2 + POINT_COUNTS.len()] =
            [const { OnceLock::new() }; _];
        let number = match self {
            Self::Length => 0,
            Self::Losers => 1,
            Self::Points(count) => 2 + count,
        };
        TABLES[number].get_or_init(|| Box::new(std::array::from_fn(|holding| self.of(holding))))
    }

    fn of(self, holding: usize) -> u8 {
        let length = holding.count_ones() as u8;
        match self {
            Self::Length => length,
            // Up to three cards can lose, less the top honours that the suit is long enough to guard.
            Self::Losers => length.min(3) - (holding >> (13 - length.min(3))).count_ones() as u8,
            Self::Points(count) => (0..5)
                .map(|honour| POINT_COUNTS[count].1[honour] * (holding >> (12 - honour) & 1) as u8)
                .sum(),
        }
    }
}

pub(super) fn suit_named(name: &str) -> Option<Suit> {
    let singular = name.strip_suffix('s').unwrap_or(name);
    ["club", "diamond", "heart", "spade"].iter().position(|&suit| suit == singular).map(|at| Suit::ALL[at])
}

/// One suit of a hand's mask.
#[inline(always)]
pub(super) fn holding(mask: u64, suit: Suit) -> usize {
    (mask >> (16 * suit as usize)) as usize % HOLDINGS
}
