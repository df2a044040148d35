//! A small part of a huge row: a map of the moved items stands in for the array.

use rustc_hash::FxHashMap;

use super::Shape;
use super::blocks::Blocks;
use crate::permute::dice::roll;
use crate::rows::pack;
use crate::{Error, Stop, memory};

/// With fewer items than this for each one taken, the array is no larger than the map by much.
const MIN_ITEMS_PER_TAKE: usize = 8;

pub(in crate::permute) struct Sparse {
    shape: Shape,
}

impl Sparse {
    pub(super) fn new(shape: Shape) -> Option<Self> {
        (shape.block_rows() == 1 && shape.size / MIN_ITEMS_PER_TAKE > shape.take).then_some(Self { shape })
    }

    pub(super) fn write<const N: usize>(
        &self,
        mut blocks: Blocks,
        out: &mut [[u8; N]],
        stop: &Stop,
    ) -> Result<(), Error> {
        let Shape { size, take, first } = self.shape;
        let mut moved = FxHashMap::default();
        moved.try_reserve(take).map_err(|_| memory::lacking::<[u32; 4]>(take))?;
        for row in out.chunks_exact_mut(take) {
            moved.clear();
            let mut generator = blocks.next_generator();
            for group in self.shape.groups(None) {
                stop.check()?;
                let mut word = group.word(&mut generator);
                for position in group.positions() {
                    let target = (position + roll(&mut word, size - position)) as u32;
                    let here = moved.get(&(position as u32)).copied().unwrap_or(position as u32);
                    row[position] = pack(first + moved.insert(target, here).unwrap_or(target));
                }
            }
        }
        Ok(())
    }
}
