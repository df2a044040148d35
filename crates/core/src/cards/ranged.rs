//! Dealing hands straight from their ranges, as `docs/stream-format.md` defines it.
//!
//! Each such hand draws a pair on its own, and an index whose pairs clash has no deal. So every deal that fits
//! all ranges is equally likely. Drawing only the second hand again would favour some first hands.

use super::card::mask_of;
use super::range::HoleRange;
use crate::Error;
use crate::permute::{Backend, DiceRows, Rolls};
use crate::words::Origin;
use crate::workspace::Workspace;

/// No fewer than the cards of a deck without doubles, and the bytes of a whole vector.
const MAX_CARDS: usize = 64;

/// So many rows are tested for clashes side by side, which hides the time that a die takes.
const ROWS_AT_ONCE: usize = 4;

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

    pub fn bytes(&self) -> usize {
        size_of_val(&self.pairs[..])
    }

    /// Whether it has been shown that no index has a deal.
    pub fn always_clash(hands: &[Self]) -> bool {
        let pairs = hands.iter().flat_map(|hand| &hand.pairs);
        let cards = pairs.fold(0, |cards, pair| cards | pair.positions);
        if (cards.count_ones() as usize) < 2 * hands.len() {
            return true;
        }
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
        let rolls = self.dice.draw(start, count, workspace)?;
        Ok(Backend::run(
            Backend::widest(),
            #[inline(always)]
            || {
                let numbers = self.rows_without_a_clash(&rolls, count);
                for row in numbers.iter().map(|&number| number as usize) {
                    self.fill(rolls.of_rows(row), &mut codes[row * row_len..][..row_len]);
                }
                numbers
            },
        ))
    }

    #[inline(always)]
    fn rows_without_a_clash(&self, rolls: &Rolls, count: usize) -> Vec<u32> {
        let mut numbers = vec![0; count.next_multiple_of(ROWS_AT_ONCE)];
        let mut kept = 0;
        for first in (0..count).step_by(ROWS_AT_ONCE) {
            let mut sums = [0u64; ROWS_AT_ONCE];
            for (hand, dice) in self.hands.iter().zip(rolls.of_rows::<ROWS_AT_ONCE>(first)) {
                for (sum, die) in sums.iter_mut().zip(dice) {
                    *sum += hand.pairs[die].positions;
                }
            }
            for (row, sum) in (first..).zip(sums) {
                // Adding a bit twice makes one of two. That is too common for a branch, so such a row is
                // overwritten instead.
                numbers[kept] = row as u32;
                kept += usize::from(sum.count_ones() as usize == 2 * self.hands.len());
            }
        }
        numbers.truncate(numbers[..kept].partition_point(|&row| (row as usize) < count));
        numbers
    }

    #[inline(always)]
    fn fill(&self, mut dice: impl Iterator<Item = [usize; 1]>, deal: &mut [u8]) {
        let mut taken = 0;
        for (hand, [die]) in self.hands.iter().zip(&mut dice) {
            let pair = hand.pairs[die];
            deal[hand.place..hand.place + 2].copy_from_slice(&pair.codes);
            taken |= pair.positions;
        }
        let mut left = positions_without(taken);
        for (turn, (&place, [die])) in self.other_places.iter().zip(dice).enumerate() {
            deal[place] = self.remaining[usize::from(left[turn + die])];
            left[turn + die] = left[turn];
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
