//! Swaps that are sorted by their targets, so that the row is read in order, and by several threads.
//!
//! The row is cut into regions that fit the cache, and each has a bucket. A round has three steps:
//!
//! 1. Each position puts its item and its target into the bucket of the target's region, and notes the slot.
//! 2. Each bucket's items are swapped with their targets, in the order in which they came.
//! 3. Each position takes what its slot now holds.
//!
//! A swap can be put off like this because no later one touches its position. The later ones that touch its
//! target follow it in the same bucket, until step 1 reaches the target's own region. So that bucket has its
//! step 2 just before, and from then on its targets are swapped at once.

use super::{CACHED_ITEMS, LONGEST_GROUP, LongRow};
use crate::Error;
use crate::permute::dice::{lone_word, roll};
use crate::permute::kernel::cpu::prefetch;
use crate::permute::kernel::huge_pages::ask_for_huge_pages;
use crate::permute::kernel::runs::Walker;
use crate::permute::kernel::swaps::Item;
use crate::rows::{pack, unpack};
use crate::words::Words;
use crate::workspace::{Loan, Workspace};

const MIN_REGION_ITEMS: usize = 1 << 17;

/// The ends of all buckets must stay in the cache.
const MAX_BUCKETS: usize = 512;

/// A round ends with the first full bucket. Then there are 4 swaps for each cache line of the row.
const ITEMS_PER_SLOT: usize = 4;

/// The slots of a cache line.
const LINE_SLOTS: usize = 8;

/// The swaps between a target's prefetch and its use.
const AHEAD: usize = 64;

/// A thread takes so many regions at a time, so that it can fetch the next while it works on one.
const REGIONS_PER_TASK: usize = 8;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Slot {
    target: u32,
    item: Item,
}

pub(super) struct Buckets<'a> {
    region_items: usize,
    bucket_slots: usize,
    slots: Loan<'a, Slot>,
    /// The slots in use, for each bucket.
    lens: Vec<usize>,
}

impl<'a> Buckets<'a> {
    /// They take half as much memory as the row.
    pub fn new(size: usize, workspace: Workspace<'a>) -> Result<Self, Error> {
        let region_items = (size / MAX_BUCKETS)
            .next_power_of_two()
            .max(MIN_REGION_ITEMS);
        // At a power of two, the buckets' ends would crowd into the same sets of the cache.
        let bucket_slots = region_items / ITEMS_PER_SLOT + LINE_SLOTS;
        let regions = size.div_ceil(region_items);
        let mut slots = workspace.borrow(regions * bucket_slots)?;
        ask_for_huge_pages(&mut slots);
        // The page faults come now, so that they don't count against the first round.
        workspace.share(slots.chunks_mut(Workspace::STRIDE), bytemuck::fill_zeroes)?;
        Ok(Self {
            region_items,
            bucket_slots,
            slots,
            lens: vec![0; regions],
        })
    }

    /// One round, which settles about a fifth of what is left. If the work is stopped, the row is left spoilt.
    pub fn swap_some(&mut self, row: &mut LongRow<impl Words>) {
        let from = row.position();
        self.lens.fill(0);
        let reached = self.fill(row);
        let (region_items, bucket_slots) = (self.region_items, self.bucket_slots);

        let regions = row.items.chunks_mut(region_items);
        let buckets = self.slots.chunks_mut(bucket_slots).zip(&self.lens);
        let pairs = regions.zip(buckets.map(|(slots, &len)| &mut slots[..len]));
        let mut waiting = Vec::from_iter(pairs.skip(reached));
        let swapped = row
            .workspace
            .share(waiting.chunks_mut(REGIONS_PER_TASK), |task| {
                for (region, bucket) in task {
                    swap_with_targets(bucket, region, region_items);
                }
            });

        let (slots, to) = (&*self.slots, row.position());
        let pieces = row.items[from..to].chunks_mut(region_items);
        let collect = |piece| collect(piece, slots);
        swapped
            .and_then(|()| row.workspace.share(pieces, collect))
            .ok();
    }

    /// Step 1. Returns the number of the first region that it has not reached.
    fn fill(&mut self, row: &mut LongRow<impl Words>) -> usize {
        let (size, region_items) = (row.items.len(), self.region_items);
        let mut reached = row.position() / region_items;
        while row.is_long() && !row.workspace.is_stopped() {
            let region = row.items.chunks_mut(region_items).nth(reached);
            let bucket = &mut self.slots[reached * self.bucket_slots..][..self.lens[reached]];
            swap_with_targets(bucket, region.expect("the row goes on"), region_items);
            reached += 1;

            let walker = Filling {
                words: row.lend_words(),
                items: row.items,
                near_items: reached * region_items,
                region_shift: region_items.ilog2(),
                bucket_slots: self.bucket_slots,
                slots: &mut self.slots,
                lens: &mut self.lens,
                has_room: true,
            };
            // No group may reach into the next region.
            let until = size.saturating_sub(walker.near_items) + LONGEST_GROUP;
            let (walker, left) = row
                .runs
                .walk_tuned(row.left, until.max(CACHED_ITEMS), walker);
            (row.words, row.left) = (Some(walker.words), left);
            if !walker.has_room {
                break;
            }
        }
        reached
    }
}

struct Filling<'a, W> {
    words: W,
    items: &'a mut [Item],
    /// Targets below this are swapped at once.
    near_items: usize,
    region_shift: u32,
    bucket_slots: usize,
    slots: &'a mut [Slot],
    lens: &'a mut [usize],
    /// For another group, in every bucket.
    has_room: bool,
}

impl<W: Words> Walker for Filling<'_, W> {
    const LONGEST_GROUP: usize = LONGEST_GROUP;

    #[inline(always)]
    fn group<const LEN: usize>(&mut self, left: usize) {
        let mut word = lone_word(&mut self.words, left, LEN);
        for offset in 0..LEN {
            let position = self.items.len() - left + offset;
            let target = position + roll(&mut word, left - offset);
            if target < self.near_items {
                self.items.swap(position, target);
            }
            let bucket = target >> self.region_shift;
            let len = &mut self.lens[bucket];
            let slot = bucket * self.bucket_slots + *len;
            *len += 1;
            self.has_room &= *len + LONGEST_GROUP <= self.bucket_slots;
            prefetch(self.slots.as_ptr().wrapping_add(slot + 2 * LINE_SLOTS));
            self.slots[slot] = Slot {
                target: target as u32,
                item: std::mem::replace(&mut self.items[position], pack(slot as u32)),
            };
        }
    }

    #[inline(always)]
    fn goes_on(&self) -> bool {
        self.has_room
    }
}

/// Step 2. Only the last region is shorter than `region_items`.
fn swap_with_targets(bucket: &mut [Slot], region: &mut [Item], region_items: usize) {
    let place = |slot: &Slot| slot.target as usize & (region_items - 1);
    let next_region = region.as_ptr_range().end;
    for number in 0..bucket.len() {
        prefetch(next_region.wrapping_add(number * ITEMS_PER_SLOT));
        if let Some(later) = bucket.get(number + AHEAD) {
            prefetch(region.as_ptr().wrapping_add(place(later)));
        }
        let slot = &mut bucket[number];
        std::mem::swap(&mut region[place(slot)], &mut slot.item);
    }
}

/// Step 3.
fn collect(positions: &mut [Item], slots: &[Slot]) {
    for item in positions {
        let slot = unpack(*item) as usize;
        prefetch(slots.as_ptr().wrapping_add(slot + 2 * LINE_SLOTS));
        *item = slots[slot].item;
    }
}
