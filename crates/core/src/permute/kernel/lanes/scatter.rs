//! For strata that are not contiguous: from rows traced among slots back to positions.

use std::ops::Range;

use crate::permute::kernel::cpu::vector::{Cpu, Vector};
use crate::permute::strata::Strata;

pub(super) struct Scatter {
    /// The position in each slot, 16 slots to a table.
    tables: Vec<[u8; 16]>,
    /// Each position's slot, and the tables that cover its stratum.
    lookups: Vec<(usize, Range<usize>)>,
}

impl Scatter {
    /// `None` if every position is its own slot. `starts` has the first slot of each slot's stratum.
    pub fn new(strata: &Strata, starts: &[usize], take: usize) -> Option<Self> {
        if strata.positions.is_sorted() {
            return None;
        }
        let table = |positions: &[u32]| {
            std::array::from_fn(|at| positions.get(at).map_or(0, |&position| position as u8))
        };
        let lookups = strata.places[..take].iter().map(|place| {
            let slot = place.slot as usize;
            (
                slot,
                starts[slot] / 16..(slot + place.bound as usize).div_ceil(16),
            )
        });
        Some(Self {
            tables: strata.positions.chunks(16).map(table).collect(),
            lookups: lookups.collect(),
        })
    }

    #[inline(always)]
    pub fn apply<C: Cpu>(
        &self,
        cpu: C,
        first: u8,
        by_slot: &[C::Vector],
        by_position: &mut [C::Vector],
    ) {
        for ((slot, tables), value) in self.lookups.iter().zip(by_position) {
            *value = cpu.bytes(first);
            for table in tables.clone() {
                let index = by_slot[*slot].add_u8(cpu.bytes((16 * table).wrapping_neg() as u8));
                *value = value.add_u8(cpu.join(|_| self.tables[table]).look_up(index));
            }
        }
    }
}
