//! Strata, arranged so that each can be shuffled like a row of its own.
//!
//! Sorting the positions by label gives each a *slot*. A position's candidates are then the slots from
//! its own to the end of its stratum, so its target is its slot plus its die, as without strata.

pub(super) struct Strata {
    /// By position.
    pub places: Vec<Place>,
    /// The position in each slot.
    pub positions: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub slot: u32,
    pub bound: u32,
}

impl Strata {
    /// `labels` are small numbers, since they index a table.
    pub fn new(labels: &[u32]) -> Self {
        let mut unseen = vec![0; labels.iter().max().map_or(0, |&last| last as usize + 1)];
        labels.iter().for_each(|&label| unseen[label as usize] += 1);
        let ends = unseen.iter().scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        let ends: Vec<u32> = ends.collect();
        let mut strata = Self { places: Vec::with_capacity(labels.len()), positions: vec![0; labels.len()] };
        for (&label, position) in labels.iter().zip(0..) {
            let bound = unseen[label as usize];
            unseen[label as usize] -= 1;
            let slot = ends[label as usize] - bound;
            strata.places.push(Place { slot, bound });
            strata.positions[slot as usize] = position;
        }
        strata
    }
}
