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

use super::{CACHED_ITEMS, LONGEST_GROUP, LongRow, roll_group};
use crate::Error;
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

/// When the buckets are full, they have 4 swaps for each cache line of the row.
const ITEMS_PER_SLOT: usize = 4;

/// A round ends when some bucket has fewer free slots.
const MIN_ROOM: usize = 1024;

/// The slots of a cache line, and of a small page.
const LINE_SLOTS: usize = 8;
const PAGE_SLOTS: usize = 512;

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
    /// The first free slot of each bucket.
    ends: Vec<u32>,
}

impl<'a> Buckets<'a> {
    /// They take half as much memory as the row.
    pub fn new(size: usize, workspace: Workspace<'a>) -> Result<Self, Error> {
        let region_items = (size / MAX_BUCKETS)
            .next_power_of_two()
            .max(MIN_REGION_ITEMS);
        // At a power of two, the buckets' ends would crowd into the same sets of the cache and of the TLB.
        let bucket_slots = region_items / ITEMS_PER_SLOT + PAGE_SLOTS + LINE_SLOTS;
        let regions = size.div_ceil(region_items);
        let mut slots = workspace.borrow(regions * bucket_slots)?;
        ask_for_huge_pages(&mut slots);
        // The page faults come now, so that they don't count against the first round.
        workspace.share(slots.chunks_mut(Workspace::STRIDE), bytemuck::fill_zeroes);
        Ok(Self {
            region_items,
            bucket_slots,
            slots,
            ends: vec![0; regions],
        })
    }

    /// One round, which settles about a fifth of what is left. If the work is stopped, it leaves wrong items.
    pub fn swap_some(&mut self, row: &mut LongRow<impl Words>) {
        let from = row.position();
        let (region_items, bucket_slots) = (self.region_items, self.bucket_slots);
        for (bucket, end) in self.ends.iter_mut().enumerate() {
            *end = (bucket * bucket_slots) as u32;
        }
        let reached = self.fill(row);

        let regions = row.items.chunks_mut(region_items);
        let lens = self.ends.iter().map(|&end| end as usize % bucket_slots);
        let buckets = self.slots.chunks_mut(bucket_slots).zip(lens);
        let pairs = regions.zip(buckets.map(|(slots, len)| &mut slots[..len]));
        let mut waiting = Vec::from_iter(pairs.skip(reached));
        let tasks = waiting.chunks_mut(REGIONS_PER_TASK);
        row.workspace.share(tasks, |task| {
            for (region, bucket) in task {
                swap_with_targets(bucket, region, region_items);
            }
        });

        let (slots, to) = (&*self.slots, row.position());
        let pieces = row.items[from..to].chunks_mut(region_items);
        row.workspace.share(pieces, |piece| collect(piece, slots));
    }

    /// Step 1. Returns the number of the first region that it has not reached.
    fn fill(&mut self, row: &mut LongRow<impl Words>) -> usize {
        let region_items = self.region_items;
        let mut reached = row.position() / region_items;
        while row.is_long() && !row.workspace.is_stopped() {
            let room = self.room();
            if room < MIN_ROOM {
                break;
            }
            // A round may begin so near the end of a region that it reaches the next one too.
            while row.position() + LONGEST_GROUP >= reached * region_items {
                let region = row.items.chunks_mut(region_items).nth(reached);
                let bucket = reached * self.bucket_slots..self.ends[reached] as usize;
                swap_with_targets(
                    &mut self.slots[bucket],
                    region.expect("the row goes on"),
                    region_items,
                );
                reached += 1;
            }
            // No group may reach into the next region, or fill a bucket up.
            let near_items = reached * region_items;
            let swaps = room
                .min(near_items - row.position())
                .strict_sub(LONGEST_GROUP);
            let until = row.left.saturating_sub(swaps).max(CACHED_ITEMS);
            let walker = Filling {
                words: row.lend_words(),
                items: row.items,
                near_items,
                region_shift: region_items.ilog2(),
                slots: &mut self.slots,
                ends: &mut self.ends,
            };
            let (walker, left) = row.runs.walk_tuned(row.left, until, walker);
            (row.words, row.left) = (Some(walker.words), left);
        }
        reached
    }

    /// The free slots of the fullest bucket.
    fn room(&self) -> usize {
        let ends = self.ends.iter().zip(1..);
        let free = ends.map(|(&end, next)| next * self.bucket_slots - end as usize);
        free.min().unwrap_or(0)
    }
}

/// Step 1, for fewer positions than any bucket has room for.
struct Filling<'a, W> {
    words: W,
    items: &'a mut [Item],
    /// Targets below this are swapped at once.
    near_items: usize,
    region_shift: u32,
    slots: &'a mut [Slot],
    ends: &'a mut [u32],
}

impl<W: Words> Walker for Filling<'_, W> {
    const LONGEST_GROUP: usize = LONGEST_GROUP;

    // With checked indexes the addresses come from the stack, and this takes over half as long again.
    #[inline(always)]
    fn group<const LEN: usize>(&mut self, left: usize) {
        roll_group::<LEN>(
            &mut self.words,
            self.items.len(),
            left,
            #[inline(always)]
            |position, target| {
                let (items, slots) = (self.items.as_mut_ptr(), self.slots.as_mut_ptr());
                // SAFETY: position and target are below the number of items. Each region has a bucket, and
                // `fill` ends the walk before one is full, so that its end is a slot.
                unsafe {
                    if target < self.near_items {
                        std::ptr::swap(items.add(position), items.add(target));
                    }
                    let end = self.ends.get_unchecked_mut(target >> self.region_shift);
                    let slot = std::mem::replace(end, *end + 1);
                    prefetch(slots.wrapping_add(slot as usize + 2 * LINE_SLOTS));
                    *slots.add(slot as usize) = Slot {
                        target: target as u32,
                        item: items.add(position).replace(pack(slot)),
                    };
                }
            },
        );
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
