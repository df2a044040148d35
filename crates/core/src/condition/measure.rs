//! What can be counted in one suit of a hand.

use super::kaplan;
use crate::Suit;

/// In a holding, bit 0 is the two and bit 12 the ace.
const HOLDINGS: usize = 1 << 13;

/// What each card is worth, from the ace down.
pub(super) type Weights = [i32; 13];

/// The names of each count, and what the ace, king, queen, jack and ten are worth in it. `altcount`
/// numbers them in this order.
pub(super) const POINT_COUNTS: [(&[&str], [i32; 5]); 12] = [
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
    Points(Weights),
    Quality,
    /// A suit's part of `cccc`.
    SuitValue,
}

/// The weights of each of [`POINT_COUNTS`], as a text has set them.
pub(super) struct PointCounts(pub [Weights; POINT_COUNTS.len()]);

impl Default for PointCounts {
    fn default() -> Self {
        Self(POINT_COUNTS.map(|(_, honours)| {
            std::array::from_fn(|card| honours.get(card).copied().unwrap_or(0))
        }))
    }
}

impl PointCounts {
    /// `dealer` works its losers out from the counts for `controls` and `top3`.
    pub fn change_dealers_losers(&self) -> bool {
        let usual = Self::default();
        [1, 8]
            .into_iter()
            .any(|count| self.0[count] != usual.0[count])
    }

    /// The measure of a function, and its suit if the name is one.
    pub fn measure_named(&self, name: &str) -> Option<(Measure, Option<Suit>)> {
        if let Some(count) = POINT_COUNTS
            .iter()
            .position(|(names, _)| names.contains(&name))
        {
            return Some((Measure::Points(self.0[count]), None));
        }
        if matches!(name, "loser" | "losers") {
            return Some((Measure::Losers, None));
        }
        Suit::named(name).map(|suit| (Measure::Length, Some(suit)))
    }
}

impl Measure {
    pub fn of(self, holding: usize) -> i32 {
        let length = holding.count_ones();
        match self {
            Self::Length => length as i32,
            // Up to three cards can lose, less the top honours that the suit is long enough to guard.
            Self::Losers => (length.min(3) - (holding >> (13 - length.min(3))).count_ones()) as i32,
            Self::Points(weights) => (0..13)
                .filter(|card| holding >> (12 - card) & 1 == 1)
                .map(|card| weights[card])
                .sum(),
            Self::Quality => kaplan::quality(holding),
            Self::SuitValue => kaplan::suit_value(holding),
        }
    }
}

/// One suit of a hand's mask.
pub(super) fn holding(mask: u64, suit: Suit) -> usize {
    (mask >> (16 * suit as usize)) as usize % HOLDINGS
}
