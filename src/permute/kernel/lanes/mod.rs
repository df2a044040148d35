//! The vector kernel, for sizes up to 256: 32 rows lie across the bytes of a vector, and nothing is
//! ever swapped.
//!
//! Let `target[p]` be the position that `p` swaps with. The value that ends at `p` is the one that
//! stood at `target[p]` just before that swap. To find it, undo the earlier swaps, last first: if
//! swap `q` had the place that we are following as its target, the value came from `q`. (The place is
//! always above `q`, so it is never the swap's other end.) When all are undone, the place is the
//! value, since a row starts as the identity. That is one compare and one blend for 32 rows,
//! `take² / 2` times, with no memory access that depends on the data.
//!
//! With strata the same happens among slots, and only a stratum's own swaps need undoing.

mod draw;
mod scatter;
mod throws;

use self::draw::{Draw, PADDING};
use self::scatter::Scatter;
use self::throws::Throws;
use super::Shape;
use super::blocks::Blocks;
use super::cpu::vector::{self, Cpu, Vector};
use crate::Error;
use crate::permute::dice::Group;
use crate::permute::strata::Strata;
use crate::rows::pack;
use crate::words::{Generator, Words};
use crate::workspace::Workspace;

const MAX_SIZE: usize = 256;
const TILE_ROWS: usize = 32;

/// The positions traced together, so that each loaded target is used several times. With a target,
/// its position and a mask, they fill the 16 registers.
const BATCH: usize = 13;

/// The positions transposed together. A row's last store can overhang it by almost as many bytes.
const SQUARE: usize = 16;

pub(in crate::permute) struct Lanes {
    cpu: Cpu,
    shape: Shape,
    groups: Vec<Group>,
    throws: Throws,
    /// For each slot that is traced, the first slot of its stratum.
    starts: Vec<usize>,
    scatter: Option<Scatter>,
}

/// One vector for each slot or position.
struct Tile {
    /// What the bytes of the rows count from.
    first: u8,
    slots: Vec<Vector>,
    targets: Vec<Vector>,
    /// The traced values, if they still have to be scattered.
    by_slot: Vec<Vector>,
    values: Vec<Vector>,
}

impl Lanes {
    pub(super) fn new(shape: Shape, strata: Option<&Strata>) -> Option<Self> {
        let cpu = Cpu::detect().filter(|_| shape.size <= MAX_SIZE)?;
        let groups: Vec<_> = shape.groups(strata).collect();
        let throws = Throws::new(&groups, |position| shape.place(strata, position));
        let mut starts = vec![0; shape.size];
        // A stratum's first position comes last here, and its candidates are the whole stratum.
        for place in strata
            .into_iter()
            .flat_map(|strata| strata.places.iter().rev())
        {
            starts[place.slot as usize..][..place.bound as usize].fill(place.slot as usize);
        }
        let scatter = strata.and_then(|strata| Scatter::new(cpu, strata, &starts, shape.take));
        if scatter.is_none() {
            starts.truncate(shape.take);
        }
        Some(Self {
            cpu,
            shape,
            groups,
            throws,
            starts,
            scatter,
        })
    }

    pub(super) fn write<const N: usize>(
        &self,
        mut blocks: Blocks<impl Generator>,
        mut out: &mut [[u8; N]],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Shape { take, first, .. } = self.shape;
        // Bytes go straight to the output, so their lanes count from `first`.
        let lane_first = if N == 1 { first } else { 0 };
        let slot_first = if self.scatter.is_some() {
            0
        } else {
            lane_first as usize
        };
        let slots: Vec<_> = (0..self.starts.len())
            .map(|slot| self.cpu.bytes((slot_first + slot) as u8))
            .collect();
        let values = vec![slots[0]; take.next_multiple_of(SQUARE)];
        let mut tile = Tile {
            first: lane_first as u8,
            targets: slots.clone(),
            by_slot: slots.clone(),
            slots,
            values,
        };
        let mut staged = vec![0; TILE_ROWS * take + SQUARE];
        let block_rows = blocks.block_rows;
        let stride = blocks.block_rows + PADDING;
        let mut both = workspace.borrow(2 * self.groups.len() * stride)?;
        let (mut words, mut next_words) = both.split_at_mut(self.groups.len() * stride);
        let mut row = blocks.skip;
        let mut draw = Draw::new(blocks.next_words(), &self.groups, next_words, block_rows);
        while !out.is_empty() {
            let spent = self.cpu.run(
                #[inline(always)]
                || draw.finish(),
            );
            std::mem::swap(&mut words, &mut next_words);
            let end = block_rows.min(row + out.len() / take);
            draw = if out.len() > (end - row) * take {
                Draw::new(blocks.next_words(), &self.groups, next_words, block_rows)
            } else {
                Draw::new(spent, &[], next_words, block_rows)
            };
            while row < end {
                let skip = row % TILE_ROWS;
                let rows = (TILE_ROWS - skip).min(end - row);
                let direct = N == 1 && skip == 0 && out.len() >= staged.len();
                let bytes = if direct {
                    out.as_flattened_mut()
                } else {
                    &mut staged
                };
                self.make_tile(&words[row - skip..], stride, &mut tile, &mut draw, bytes);
                let done = out
                    .split_off_mut(..rows * take)
                    .expect("the wanted rows fill the output");
                if !direct {
                    self.cpu.run(
                        #[inline(always)]
                        || widen(&staged[skip * take..], first - lane_first, done),
                    );
                }
                row += rows;
            }
            row = 0;
        }
        Ok(())
    }

    /// Writes the 32 rows whose words begin each column to the start of `out`.
    #[inline(never)]
    fn make_tile(
        &self,
        words: &[u64],
        stride: usize,
        tile: &mut Tile,
        draw: &mut Draw<impl Words>,
        out: &mut [u8],
    ) {
        self.cpu.run(
            #[inline(always)]
            || {
                self.throws
                    .roll(self.cpu, words, stride, &tile.slots, &mut tile.targets);
                let traced = if self.scatter.is_some() {
                    &mut tile.by_slot
                } else {
                    &mut tile.values
                };
                trace(&self.starts, &tile.slots, &tile.targets, traced, draw);
                if let Some(scatter) = &self.scatter {
                    scatter.apply(self.cpu, tile.first, &tile.by_slot, &mut tile.values);
                }
                transpose(&tile.values, self.shape.take, out);
            },
        );
    }
}

#[inline(always)]
fn trace(
    starts: &[usize],
    positions: &[Vector],
    targets: &[Vector],
    values: &mut [Vector],
    draw: &mut Draw<impl Words>,
) {
    // The positions that don't fill a batch go first, where tracing is cheapest.
    let ragged = targets.len() % BATCH;
    for at in 0..ragged {
        values[at] = undo([targets[at]], &positions[..at], &targets[..at])[0];
    }
    for from in (ragged..targets.len()).step_by(BATCH) {
        let own_targets: [Vector; BATCH] = *targets[from..].first_chunk().expect("a whole batch");
        let own_positions: &[Vector; BATCH] =
            positions[from..].first_chunk().expect("a whole batch");
        let mut places = own_targets;
        for swap in (0..BATCH - 1).rev() {
            for place in &mut places[swap + 1..] {
                *place = place.replace(own_targets[swap], own_positions[swap]);
            }
        }
        let shared = from - draw.room().min(from - starts[from]);
        let late_positions = &positions[shared..from];
        let late_targets = &targets[shared..from];
        draw.beside::<1>(
            late_targets.len(),
            #[inline(always)]
            |swap| {
                places = undo(
                    places,
                    &late_positions[swap..=swap],
                    &late_targets[swap..=swap],
                )
            },
        );
        let earlier = starts[from]..shared;
        values[from..][..BATCH].copy_from_slice(&undo(
            places,
            &positions[earlier.clone()],
            &targets[earlier],
        ));
    }
}

/// Follows `places` back through the swaps of `positions` with `targets`.
#[inline(always)]
fn undo<const N: usize>(
    mut places: [Vector; N],
    positions: &[Vector],
    targets: &[Vector],
) -> [Vector; N] {
    for (&position, &target) in positions.iter().zip(targets).rev() {
        for place in &mut places {
            *place = place.replace(target, position);
        }
    }
    places
}

/// Turns one vector for each position into 32 rows of `take` bytes.
#[inline(always)]
fn transpose(values: &[Vector], take: usize, out: &mut [u8]) {
    // Last positions first, so that what overhangs a row is overwritten by the next row's start.
    for (number, square) in values.as_chunks::<SQUARE>().0.iter().enumerate().rev() {
        let rows = interleave(interleave(interleave(interleave(*square))));
        vector::store_rows(rows, take, &mut out[number * SQUARE..]);
    }
}

/// A perfect shuffle of 16 × 16 bytes, in each half of the vectors. Four of them transpose it.
#[inline(always)]
fn interleave(square: [Vector; SQUARE]) -> [Vector; SQUARE] {
    let mut mixed = square;
    for at in 0..SQUARE / 2 {
        [mixed[2 * at], mixed[2 * at + 1]] = square[at].zip_u8(square[at + SQUARE / 2]);
    }
    mixed
}

#[inline(always)]
fn widen<const N: usize>(bytes: &[u8], first: u32, out: &mut [[u8; N]]) {
    for (out, &byte) in out.iter_mut().zip(bytes) {
        *out = pack(first + u32::from(byte));
    }
}
