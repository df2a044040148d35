//! A small part of a huge row, with no array of all the items.
//!
//! Most targets are hit only once, and then the value that a position gets is simply its target. So the
//! row is first filled with targets, while a bit table notes which of them may have been hit twice. Only
//! those few swaps are then replayed, with a map of the moved items standing in for the array.

use super::Shape;
use super::blocks::Blocks;
use super::cpu::prefetch;
use super::runs::{Runs, Walker};
use crate::Error;
use crate::permute::dice::{lone_word, roll};
use crate::rows::{pack, unpack};
use crate::words::{Generator, Words};
use crate::workspace::Workspace;

/// With fewer items than this for each one taken, the array is faster and not much larger.
const MIN_ITEMS_PER_TAKE: usize = 8;

/// The most buckets of neighbouring targets for each value taken. At least 1 target in 16 shares its
/// bucket by chance, and is replayed for nothing.
const BUCKETS_PER_TAKE: usize = 16;

/// The positions between a bucket's prefetch and its use.
const AHEAD: usize = 32;

pub(in crate::permute) struct Sparse {
    shape: Shape,
    runs: Runs,
    /// A target's bucket is its number without this many low bits.
    shift: u32,
}

impl Sparse {
    pub(super) fn new(shape: Shape) -> Option<Self> {
        let Shape { size, take, .. } = shape;
        if shape.block_rows() > 1 || size / MIN_ITEMS_PER_TAKE <= take {
            return None;
        }
        let shift = size
            .div_ceil(take.saturating_mul(BUCKETS_PER_TAKE))
            .next_power_of_two()
            .ilog2();
        Some(Self {
            shape,
            runs: Runs::new(size, take),
            shift,
        })
    }

    pub(super) fn write<const N: usize>(
        &self,
        mut blocks: Blocks<impl Generator>,
        out: &mut [[u8; N]],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Shape { size, take, first } = self.shape;
        for row in out.chunks_exact_mut(take) {
            let mut bits = workspace.borrow_zeroed((size >> self.shift) / 32 + 1)?;
            self.runs.walk(
                size,
                0,
                &mut Targets {
                    words: blocks.next_words(),
                    size,
                    first,
                    row,
                    workspace,
                },
            );
            let mut hits = Hits {
                bits: &mut bits,
                shift: self.shift,
            };
            let replays = self.note_hits(row, &mut hits, workspace)?;
            let mut slots = workspace.borrow_zeroed((2 * replays + 2).next_power_of_two())?;
            self.replay(row, &hits, Moved(&mut slots), workspace)?;
        }
        Ok(())
    }

    /// Returns a bound on the swaps that have to be replayed.
    fn note_hits<const N: usize>(
        &self,
        row: &[[u8; N]],
        hits: &mut Hits,
        workspace: Workspace,
    ) -> Result<usize, Error> {
        let mut replays = 0;
        for position in 0..row.len() {
            if position % Workspace::STRIDE == 0 {
                workspace.check()?;
            }
            let target = self.target(row, position, hits);
            replays += 2 * usize::from(hits.note(target)) + usize::from(target < row.len());
        }
        Ok(replays)
    }

    fn replay<const N: usize>(
        &self,
        row: &mut [[u8; N]],
        hits: &Hits,
        mut moved: Moved,
        workspace: Workspace,
    ) -> Result<(), Error> {
        for position in 0..row.len() {
            if position % Workspace::STRIDE == 0 {
                workspace.check()?;
            }
            let target = self.target(row, position, hits);
            // What lands inside the row is looked at again when its position's turn comes.
            if hits.is_shared(target) || target < row.len() {
                // A position that was never a target still holds itself, and its bucket mostly shows that.
                let here = if hits.is_hit(position) {
                    moved.item_at(position)
                } else {
                    position as u32
                };
                row[position] = pack(self.shape.first + moved.replace(target, here));
            }
        }
        Ok(())
    }

    /// The target of `position`. It also fetches the bucket of a later one.
    #[inline(always)]
    fn target<const N: usize>(&self, row: &[[u8; N]], position: usize, hits: &Hits) -> usize {
        let target_of = |value| (unpack(value) - self.shape.first) as usize;
        if let Some(&later) = row.get(position + AHEAD) {
            prefetch(
                hits.bits
                    .as_ptr()
                    .wrapping_add(hits.place(target_of(later)).0),
            );
        }
        target_of(row[position])
    }
}

/// Fills a row with each position's target, plus `first`.
struct Targets<'a, W, const N: usize> {
    words: W,
    size: usize,
    first: u32,
    row: &'a mut [[u8; N]],
    workspace: Workspace<'a>,
}

impl<W: Words, const N: usize> Walker for Targets<'_, W, N> {
    #[inline(always)]
    fn group<const LEN: usize>(&mut self, left: usize) {
        let mut word = lone_word(&mut self.words, left, LEN);
        let from = self.size - left;
        for (offset, out) in self.row[from..].iter_mut().take(LEN).enumerate() {
            *out = pack(self.first + (from + offset + roll(&mut word, left - offset)) as u32);
        }
    }

    #[inline(always)]
    fn goes_on(&self) -> bool {
        !self.workspace.is_stopped()
    }
}

/// Two bits for each bucket: hit, and hit again.
struct Hits<'a> {
    bits: &'a mut [u64],
    shift: u32,
}

impl Hits<'_> {
    /// The word and the lower bit of a target's bucket.
    #[inline(always)]
    fn place(&self, target: usize) -> (usize, u64) {
        let bucket = target >> self.shift;
        (bucket / 32, 1 << (bucket % 32 * 2))
    }

    /// Returns whether the bucket was hit before.
    #[inline(always)]
    fn note(&mut self, target: usize) -> bool {
        let (word, bit) = self.place(target);
        let before = self.bits[word] & bit;
        self.bits[word] |= bit | before << 1;
        before != 0
    }

    #[inline(always)]
    fn is_hit(&self, target: usize) -> bool {
        let (word, bit) = self.place(target);
        self.bits[word] & bit != 0
    }

    #[inline(always)]
    fn is_shared(&self, target: usize) -> bool {
        let (word, bit) = self.place(target);
        self.bits[word] & bit << 1 != 0
    }
}

/// The items that are not in their first place: a hash table of `[place + 1, item]`, at most half full.
struct Moved<'a>(&'a mut [[u32; 2]]);

impl Moved<'_> {
    /// The slot that holds `place`, or the free one where it would go.
    #[inline(always)]
    fn slot(&self, place: usize) -> usize {
        let mask = self.0.len() - 1;
        let mut slot = ((place as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
        while ![0, place as u32 + 1].contains(&self.0[slot][0]) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline(always)]
    fn item_at(&self, place: usize) -> u32 {
        let [key, item] = self.0[self.slot(place)];
        if key == 0 { place as u32 } else { item }
    }

    /// Puts `item` at `place`, and returns what was there.
    #[inline(always)]
    fn replace(&mut self, place: usize, item: u32) -> u32 {
        let slot = self.slot(place);
        let [key, old] = std::mem::replace(&mut self.0[slot], [place as u32 + 1, item]);
        if key == 0 { place as u32 } else { old }
    }
}
