//! The best five of 5 to 7 cards, for a tile of deals at once.
//!
//! A suit is a number with a bit for each rank. There is no table, and every `if` only chooses between two
//! values, so the compiler makes vector code of it all.

use crate::condition::step::PER_CATEGORY;
use crate::permute::{Line, TILE};

const RANKS: u16 = 13;
const ACE: u16 = RANKS - 1;

/// The ranks that a hand has, by how often.
struct Holding {
    once: u16,
    twice: u16,
    thrice: u16,
    four_times: u16,
    is_flush: bool,
    /// A bit for the highest rank of each straight.
    straights: u16,
}

/// For each suit, the ranks that each deal has at `places`.
#[inline(always)]
fn suits_of(tile: &[Line], places: &[usize]) -> [[u16; TILE]; 4] {
    let mut suits = [[0; TILE]; 4];
    for &place in places {
        let codes = tile[place].0.map(u16::from);
        // The cards that fill up a tile may have any code.
        let ranks = codes.map(|code| 1 << (code / 4 % 16));
        for (suit, held) in (0..).zip(&mut suits) {
            for row in 0..TILE {
                held[row] |= if codes[row] % 4 == suit {
                    ranks[row]
                } else {
                    0
                };
            }
        }
    }
    suits
}

#[inline(always)]
pub(super) fn write_categories(tile: &[Line], places: &[usize], out: &mut [u8; TILE]) {
    let [clubs, diamonds, hearts, spades] = suits_of(tile, places);
    for row in 0..TILE {
        let holding = Holding::of([clubs[row], diamonds[row], hearts[row], spades[row]]);
        out[row] = holding.category() as u8;
    }
}

#[inline(always)]
pub(super) fn write_strengths(tile: &[Line], places: &[usize], out: &mut [i32; TILE]) {
    let [clubs, diamonds, hearts, spades] = suits_of(tile, places);
    // Two loops, so that the long one has narrow lanes throughout. Four ranks fit those.
    let mut categories = [0; TILE];
    let mut first_ranks = [0; TILE];
    let mut later_ranks = [0; TILE];
    for row in 0..TILE {
        let holding = Holding::of([clubs[row], diamonds[row], hearts[row], spades[row]]);
        let [first, second, third, fourth, fifth] = holding.best_ranks();
        categories[row] = holding.category();
        first_ranks[row] = first;
        later_ranks[row] = ((second * RANKS + third) * RANKS + fourth) * RANKS + fifth;
    }
    for row in 0..TILE {
        out[row] = PER_CATEGORY * i32::from(categories[row])
            + i32::from(RANKS.pow(4)) * i32::from(first_ranks[row])
            + i32::from(later_ranks[row]);
    }
}

impl Holding {
    /// Seven cards with a flush or a straight have no full house and no four of a kind. So beside a flush,
    /// the other suits can be left out.
    #[inline(always)]
    fn of([a, b, c, d]: [u16; 4]) -> Self {
        let flush = if_flush(a) | if_flush(b) | if_flush(c) | if_flush(d);
        let is_flush = flush != 0;
        let unless_flush = |ranks: u16| if is_flush { 0 } else { ranks };
        let once = flush | unless_flush(a | b | c | d);
        // One rank up, which leaves room for the ace below the two.
        let raised = once << 1 | once >> ACE;
        Self {
            once,
            twice: unless_flush(a & b | c & d | (a | b) & (c | d)),
            thrice: unless_flush(a & b & (c | d) | c & d & (a | b)),
            four_times: a & b & c & d,
            is_flush,
            straights: (raised & raised << 1 & raised << 2 & raised << 3 & raised << 4) >> 1,
        }
    }

    #[inline(always)]
    fn category(&self) -> u16 {
        let has_two_pairs = without_lowest(self.twice) != 0;
        let is_straight = self.straights != 0;
        let worth = |category: u16, is_met: bool| if is_met { category } else { 0 };
        worth(1, self.twice != 0)
            .max(worth(2, has_two_pairs))
            .max(worth(3, self.thrice != 0))
            .max(worth(4, is_straight))
            .max(worth(5, self.is_flush))
            .max(worth(6, (self.thrice != 0) & has_two_pairs))
            .max(worth(7, self.four_times != 0))
            .max(worth(8, is_straight & self.is_flush))
    }

    /// The most significant first.
    #[inline(always)]
    fn best_ranks(&self) -> [u16; 5] {
        let has_pair = self.twice != 0;
        let has_three = self.thrice != 0;
        let has_four = self.four_times != 0;

        // The different ranks in the order in which they count. Only the first two can come more than once.
        let a = highest(or(
            self.four_times,
            or(self.thrice, or(self.twice, self.once)),
        ));
        let other_pairs = if has_four { 0 } else { without(self.twice, a) };
        let left = without(self.once, a);
        let b = highest(or(other_pairs, left));
        let left = without(left, b);
        let c = highest(left);
        let left = without(left, c);
        let d = highest(left);
        let e = highest(without(left, d));

        let top = highest(self.straights | 1 << 3);
        let bottom = if top == 3 { ACE } else { top - 4 };
        let mut ranks = [a, b, c, d, e];
        let mut prefer = |is_met: bool, better: [u16; 5]| {
            for (rank, better) in ranks.iter_mut().zip(better) {
                *rank = if is_met { better } else { *rank };
            }
        };
        prefer(has_pair, [a, a, b, c, d]);
        prefer(other_pairs != 0, [a, a, b, b, c]);
        prefer(has_three, [a, a, a, b, c]);
        prefer(
            self.straights != 0,
            [top, top - 1, top - 2, top - 3, bottom],
        );
        prefer(has_three & (other_pairs != 0), [a, a, a, b, b]);
        prefer(has_four, [a, a, a, a, b]);
        ranks
    }
}

/// `ranks` if they are five or more, and otherwise none.
#[inline(always)]
fn if_flush(ranks: u16) -> u16 {
    let beyond_two = without_lowest(without_lowest(ranks));
    let beyond_four = without_lowest(without_lowest(beyond_two));
    if beyond_four != 0 { ranks } else { 0 }
}

#[inline(always)]
fn without_lowest(ranks: u16) -> u16 {
    ranks & ranks.wrapping_sub(1)
}

#[inline(always)]
fn without(ranks: u16, rank: u16) -> u16 {
    ranks & !(1 << rank)
}

/// 0 for no ranks.
#[inline(always)]
fn highest(ranks: u16) -> u16 {
    15 - (ranks | 1).leading_zeros() as u16
}

/// `ranks`, or if there are none, `others`.
#[inline(always)]
fn or(ranks: u16, others: u16) -> u16 {
    if ranks != 0 { ranks } else { others }
}
