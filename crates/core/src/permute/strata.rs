//! Strata, arranged so that each can be shuffled like a row of its own.
//!
//! Sorting the positions by label gives each a *slot*. A position's candidates are then the slots from
//! its own to the end of its stratum, so its target is its slot plus its die, as without strata.

use crate::workspace::zeroed;
use crate::{Error, labels};

pub(super) struct Strata {
    /// By position.
    pub places: Vec<Place>,
    /// The position in each slot.
    pub positions: Vec<u32>,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Place {
    pub slot: u32,
    pub bound: u32,
}

impl Strata {
    pub fn new(labels: &[u32]) -> Result<Self, Error> {
        let highest = labels.iter().max().map_or(0, |&highest| highest as usize);
        // Labels index tables, so they have to be small.
        if highest > labels.len() {
            return Self::new(&labels::numbered(labels.iter().copied()));
        }
        let mut unseen = zeroed::<u32>(highest + 1)?;
        for &label in labels {
            unseen[label as usize] += 1;
        }
        // The slot after each stratum's last.
        let mut ends = zeroed::<u32>(unseen.len())?;
        let mut end = 0;
        for (stratum_end, size) in ends.iter_mut().zip(&unseen) {
            end += size;
            *stratum_end = end;
        }
        let mut places = zeroed(labels.len())?;
        let mut positions = zeroed(labels.len())?;
        for (&label, position) in labels.iter().zip(0..) {
            let bound = unseen[label as usize];
            unseen[label as usize] -= 1;
            let slot = ends[label as usize] - bound;
            places[position as usize] = Place { slot, bound };
            positions[slot as usize] = position;
        }
        Ok(Self { places, positions })
    }

    /// A stratum that the first `take` positions don't have in proportion: its size, and how many of them it
    /// has. Rounding is allowed, but not to the point that its items could move and yet never be taken.
    pub fn out_of_proportion(&self, take: u32) -> Option<(usize, usize)> {
        let size = self.positions.len() as u64;
        let mut later_slots = &self.positions[..];
        while let Some(&first) = later_slots.first() {
            let members = self.places[first as usize].bound as usize;
            let taken = later_slots[..members].partition_point(|&position| position < take);
            let gap = (taken as u64 * size).abs_diff(members as u64 * u64::from(take));
            if gap >= size || (taken == 0 && members > 1) {
                return Some((members, taken));
            }
            later_slots = &later_slots[members..];
        }
        None
    }

    /// Whether each of several positions is a stratum of its own.
    pub fn pin_every_item(&self) -> bool {
        self.places.len() > 1 && self.places.iter().all(|place| place.bound == 1)
    }
}
