//! Rows so long that each has a block of its own. A stored list of groups would outgrow the cache,
//! so they are worked out on the way.

use rustc_hash::FxHashMap;

use super::Shape;
use super::blocks::Blocks;
use crate::permute::dice::roll;
use crate::permute::jump::Generator;
use crate::rows::pack;

/// With more items than this for each one taken, a map of the moved ones replaces the array.
const MAX_ITEMS_PER_TAKE: usize = 8;

pub(in crate::permute) struct Long {
    shape: Shape,
}

impl Long {
    pub(super) fn new(shape: Shape) -> Option<Self> {
        (shape.block_rows() == 1).then_some(Self { shape })
    }

    pub(super) fn write<const N: usize>(&self, mut blocks: Blocks, out: &mut [[u8; N]]) {
        let Shape { size, take, first } = self.shape;
        let rows = out.chunks_exact_mut(take);
        if size / MAX_ITEMS_PER_TAKE > take {
            let mut moved = FxHashMap::with_capacity_and_hasher(take, Default::default());
            for row in rows {
                moved.clear();
                self.for_each_swap(blocks.next_generator(), |position, target| {
                    let here = moved.get(&(position as u32)).copied().unwrap_or(position as u32);
                    row[position] = pack(first + moved.insert(target as u32, here).unwrap_or(target as u32));
                });
            }
        } else if N == 4 && take == size {
            rows.for_each(|row| {
                self.shuffle(blocks.next_generator(), row.as_flattened_mut().as_chunks_mut().0)
            });
        } else {
            let mut items = vec![[0; 4]; size];
            for row in rows {
                self.shuffle(blocks.next_generator(), &mut items);
                row.iter_mut().zip(&items).for_each(|(out, &item)| *out = pack(u32::from_le_bytes(item)));
            }
        }
    }

    fn shuffle(&self, generator: Generator, items: &mut [[u8; 4]]) {
        items.iter_mut().zip(0..).for_each(|(item, position)| *item = pack(self.shape.first + position));
        self.for_each_swap(generator, |position, target| items.swap(position, target));
    }

    #[inline(always)]
    fn for_each_swap(&self, mut generator: Generator, mut swap: impl FnMut(usize, usize)) {
        for group in self.shape.groups() {
            let mut word = group.word(&mut generator);
            for position in group.positions() {
                swap(position, position + roll(&mut word, self.shape.size - position));
            }
        }
    }
}
