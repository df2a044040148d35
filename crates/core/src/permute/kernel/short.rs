//! A few values out of many: no array, so time and memory go by `take` alone.
//!
//! It traces targets back as the lanes kernel does, over 32-bit lanes that the compiler vectorises.

use super::Shape;
use super::blocks::Blocks;
use super::cpu::{opaque, tuned};
use crate::Error;
use crate::permute::dice::{Group, roll};
use crate::rows::pack;
use crate::words::Generator;
use crate::workspace::Workspace;

/// Tracing is quadratic in `take`. Beyond this, an array or a hash map is faster.
const MAX_TAKE: usize = 64;

const TILE_ROWS: usize = 16;

/// One position of 16 rows.
type Column = [u32; TILE_ROWS];

pub(in crate::permute) struct Short {
    shape: Shape,
    groups: Vec<Group>,
}

impl Short {
    pub(super) fn new(shape: Shape) -> Option<Self> {
        let suits = shape.take <= MAX_TAKE && shape.take * shape.take <= 2 * shape.size;
        suits.then(|| Self {
            shape,
            groups: shape.groups(None).collect(),
        })
    }

    pub(super) fn write<const N: usize>(
        &self,
        mut blocks: Blocks<impl Generator>,
        mut out: &mut [[u8; N]],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Shape { take, first, .. } = self.shape;
        // Whole blocks and whole tiles, since both are powers of two.
        let panel_rows = blocks.block_rows.max(TILE_ROWS);
        let dice = &mut *workspace.borrow::<Column>(take * panel_rows / TILE_ROWS)?;
        let mut values = vec![[0; TILE_ROWS]; take];
        let mut skip = blocks.skip;
        while !out.is_empty() {
            let end = panel_rows.min(skip + out.len() / take);
            self.roll(&mut blocks, end, dice.as_flattened_mut());
            for tile in skip / TILE_ROWS..end.div_ceil(TILE_ROWS) {
                let lanes =
                    skip.saturating_sub(tile * TILE_ROWS)..TILE_ROWS.min(end - tile * TILE_ROWS);
                let rows = out
                    .split_off_mut(..lanes.len() * take)
                    .expect("the wanted rows fill the output");
                tuned(
                    #[inline(always)]
                    || {
                        trace(&mut dice[tile * take..][..take], &mut values, first);
                        for (row, lane) in rows.chunks_exact_mut(take).zip(lanes) {
                            for (out, column) in row.iter_mut().zip(&values) {
                                *out = pack(column[lane % TILE_ROWS]);
                            }
                        }
                    },
                );
            }
            skip = 0;
        }
        Ok(())
    }

    /// Rolls as many blocks as hold `rows` rows: tile after tile, and in each a column for each position.
    #[inline(never)]
    fn roll(&self, blocks: &mut Blocks<impl Generator>, rows: usize, dice: &mut [u32]) {
        // A constant 1 rids the commonest case of a loop.
        match blocks.block_rows {
            1 => tuned(
                #[inline(always)]
                || self.roll_blocks(blocks, 1, rows, dice),
            ),
            block_rows => tuned(
                #[inline(always)]
                || self.roll_blocks(blocks, block_rows, rows, dice),
            ),
        }
    }

    #[inline(always)]
    fn roll_blocks(
        &self,
        blocks: &mut Blocks<impl Generator>,
        block_rows: usize,
        rows: usize,
        dice: &mut [u32],
    ) {
        let Shape { size, take, .. } = self.shape;
        for from in (0..rows).step_by(block_rows) {
            let mut words = blocks.next_words();
            for group in &self.groups {
                for row in from..from + block_rows {
                    let mut word = group.word(&mut words);
                    let tile = &mut dice.as_chunks_mut::<TILE_ROWS>().0
                        [row / TILE_ROWS * take + group.from..][..group.len];
                    let mut bound = size - group.from;
                    for column in tile {
                        column[row % TILE_ROWS] = roll(&mut word, bound) as u32;
                        bound = opaque(bound - 1);
                    }
                }
            }
        }
    }
}

/// Turns `dice` into targets, and finds the value that each position ends with.
#[inline(always)]
fn trace(dice: &mut [Column], values: &mut [Column], first: u32) {
    for (position, values) in values.iter_mut().enumerate() {
        // Lanes without a wanted row hold stale numbers, so this may wrap.
        let mut places = dice[position].map(|die| die.wrapping_add(position as u32));
        dice[position] = places;
        for (earlier, targets) in dice[..position].iter().enumerate().rev() {
            for (place, &target) in places.iter_mut().zip(targets) {
                *place = std::hint::select_unpredictable(*place == target, earlier as u32, *place);
            }
        }
        *values = places.map(|place| place.wrapping_add(first));
    }
}
