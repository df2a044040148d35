//! A few values out of many: no array, so time and memory go by `take` alone.
//!
//! It traces targets back as the lanes kernel does, over 32-bit lanes that the compiler vectorises.

use super::Shape;
use super::blocks::Blocks;
use super::cpu::tuned;
use crate::permute::dice::{Group, roll};
use crate::rows::pack;

/// Tracing is quadratic in `take`. Beyond this, an array or a hash map is faster.
const MAX_TAKE: usize = 64;

const TILE_ROWS: usize = 16;

pub(in crate::permute) struct Short {
    shape: Shape,
    groups: Vec<Group>,
}

impl Short {
    pub(super) fn new(shape: Shape) -> Option<Self> {
        let suits = shape.take <= MAX_TAKE && shape.take * shape.take <= 2 * shape.size;
        suits.then(|| Self { shape, groups: shape.groups(None).collect() })
    }

    pub(super) fn write<const N: usize>(&self, blocks: Blocks, out: &mut [[u8; N]]) {
        let Shape { size, take, first } = self.shape;
        let mut targets = vec![[0u32; TILE_ROWS]; take];
        blocks.for_each_panel(&self.groups, TILE_ROWS, take, out, |panel, out| {
            tuned(
                #[inline(always)]
                || {
                    for (from, out) in panel.wanted.step_by(TILE_ROWS).zip(out.chunks_mut(TILE_ROWS * take)) {
                        let rows = out.len() / take;
                        for (group, words) in self.groups.iter().zip(panel.words.chunks(panel.stride)) {
                            let mut tile = [0; TILE_ROWS];
                            tile[..rows].copy_from_slice(&words[from..][..rows]);
                            for position in group.positions() {
                                for (target, word) in targets[position].iter_mut().zip(&mut tile) {
                                    *target = (position + roll(word, size - position)) as u32;
                                }
                            }
                        }
                        for position in 0..take {
                            let values = trace(&targets[..position], targets[position]);
                            for (row, value) in out.chunks_exact_mut(take).zip(values) {
                                row[position] = pack(first + value);
                            }
                        }
                    }
                },
            )
        });
    }
}

/// Where the items now at `places` stood before the `earlier` swaps.
#[inline(always)]
fn trace(earlier: &[[u32; TILE_ROWS]], mut places: [u32; TILE_ROWS]) -> [u32; TILE_ROWS] {
    for (position, targets) in earlier.iter().enumerate().rev() {
        for (place, &target) in places.iter_mut().zip(targets) {
            *place = std::hint::select_unpredictable(*place == target, position as u32, *place);
        }
    }
    places
}
