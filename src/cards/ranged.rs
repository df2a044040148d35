//! Dealing hands straight from their ranges, as `docs/deals.md` defines it.
//!
//! Each such hand draws a pair on its own, and an index whose pairs clash has no deal. So every deal that fits
//! all ranges is equally likely. Drawing only the second hand again would favour some first hands.

use super::card::mask_of;
use super::range::HoleRange;
use crate::Error;
use crate::permute::{DiceRows, Rolls};
use crate::words::Origin;
use crate::workspace::Workspace;

/// No fewer than the cards of a deck without doubles, and the bytes of a whole vector.
const MAX_CARDS: usize = 64;

/// The pairs that may be tried to show that every index clashes: less than a millisecond.
const MAX_PROOF_PAIRS: usize = 1 << 17;

#[derive(Clone)]
pub(super) struct RangedHand {
    /// The first of its two places.
    pub place: usize,
    /// In the order in which a die chooses among them.
    pairs: Vec<Pair>,
}

#[derive(Clone, Copy)]
struct Pair {
    /// The higher one first.
    codes: [u8; 2],
    /// A bit for the position of each among the remaining cards.
    positions: u64,
}

pub(super) struct RangedDraws {
    hands: Vec<RangedHand>,
    /// The open places of the other hands.
    other_places: Vec<usize>,
    remaining: Vec<u8>,
    /// First a die for each hand with a range, and then one for each other place.
    pub dice: DiceRows,
}

impl RangedHand {
    /// `None` if the range has no pair among the `remaining` codes, which rise.
    pub fn new(place: usize, range: &HoleRange, remaining: &[u8]) -> Option<Self> {
        let mut pairs = Vec::new();
        for high in 0..remaining.len() {
            for low in 0..high {
                let codes = [remaining[high], remaining[low]];
                if range.holds(mask_of(&codes)) {
                    let positions = 1 << high | 1 << low;
                    pairs.push(Pair { codes, positions });
                }
            }
        }
        pairs.shrink_to_fit();
        (!pairs.is_empty()).then_some(Self { place, pairs })
    }

    #[cfg(feature = "server")]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.pairs[..])
    }

    /// Whether it has been shown that no index has a deal.
    pub fn always_clash(hands: &[Self]) -> bool {
        let mut narrowest_first = Vec::from_iter(hands);
        narrowest_first.sort_by_key(|hand| hand.pairs.len());
        let mut tries_left = MAX_PROOF_PAIRS;
        !may_all_fit(&narrowest_first, 0, &mut tries_left)
    }
}

/// Whether each hand can have a pair beside the cards that are `taken`. Without tries left, it may.
fn may_all_fit(hands: &[&RangedHand], taken: u64, tries_left: &mut usize) -> bool {
    let Some((hand, later_hands)) = hands.split_first() else {
        return true;
    };
    let Some(left) = tries_left.checked_sub(hand.pairs.len()) else {
        return true;
    };
    *tries_left = left;
    let mut free_pairs = hand.pairs.iter().filter(|pair| pair.positions & taken == 0);
    free_pairs.any(|pair| may_all_fit(later_hands, taken | pair.positions, tries_left))
}

impl RangedDraws {
    /// The places of `hands` are among the `open_places`.
    pub fn new(
        origin: &Origin,
        hands: &[RangedHand],
        open_places: &[usize],
        remaining: &[u8],
    ) -> Self {
        let mut other_places = open_places.to_vec();
        for hand in hands {
            other_places.retain(|place| !(hand.place..hand.place + 2).contains(place));
        }
        let of_pairs = hands.iter().map(|hand| hand.pairs.len());
        let of_shuffle = (1..=remaining.len() - 2 * hands.len()).rev();
        let bounds = Vec::from_iter(of_pairs.chain(of_shuffle));
        let take = hands.len() + other_places.len();
        Self {
            dice: DiceRows::new(origin, remaining.len(), &bounds, take),
            hands: hands.to_vec(),
            other_places,
            remaining: remaining.to_vec(),
        }
    }

    /// Fills the open places of the rows of `codes`, from index `start` on. Returns the numbers of the rows
    /// that have a deal.
    pub fn deal(
        &self,
        start: u64,
        codes: &mut [u8],
        row_len: usize,
        workspace: Workspace,
    ) -> Result<Vec<u32>, Error> {
        let count = codes.len() / row_len;
        let mut rolls = self.dice.draw(start, count, workspace)?;
        let mut taken = workspace.borrow_zeroed::<u64>(count)?;
        let taken = &mut taken[..];
        let mut numbers = Vec::from_iter(0..count as u32);
        for (position, hand) in self.hands.iter().enumerate() {
            let mut die = rolls.die(position);
            let mut kept = 0;
            for at in 0..numbers.len() {
                let row = numbers[at] as usize;
                let pair = hand.pairs[die.roll(row)];
                codes[row * row_len + hand.place..][..2].copy_from_slice(&pair.codes);
                // Clashes are too common for a branch, so a row with one is overwritten instead.
                numbers[kept] = row as u32;
                kept += usize::from(taken[row] & pair.positions == 0);
                taken[row] |= pair.positions;
            }
            numbers.truncate(kept);
        }
        if !self.other_places.is_empty() {
            for row in numbers.iter().map(|&number| number as usize) {
                let deal = &mut codes[row * row_len..][..row_len];
                self.fill_other_places(taken[row], &mut rolls, row, deal);
            }
        }
        Ok(numbers)
    }

    #[inline(always)]
    fn fill_other_places(&self, taken: u64, rolls: &mut Rolls, row: usize, deal: &mut [u8]) {
        let mut left = positions_without(taken);
        for (turn, &place) in self.other_places.iter().enumerate() {
            let target = turn + rolls.die(self.hands.len() + turn).roll(row);
            deal[place] = self.remaining[usize::from(left[target])];
            left[target] = left[turn];
        }
    }
}

/// The positions that have no bit in `taken`, in rising order.
#[inline(always)]
fn positions_without(mut taken: u64) -> [u8; MAX_CARDS] {
    let mut positions = std::array::from_fn(|position| position as u8);
    while taken != 0 {
        let lowest = taken.trailing_zeros() as u8;
        for position in &mut positions {
            *position += u8::from(*position >= lowest);
        }
        taken &= taken - 1;
    }
    positions
}
