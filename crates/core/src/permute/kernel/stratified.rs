//! The scalar kernel for strata: swaps among slots.

use std::sync::Arc;

use super::Shape;
use super::blocks::Blocks;
use crate::Error;
use crate::permute::dice::{Group, roll};
use crate::permute::strata::Strata;
use crate::rows::pack;
use crate::words::Generator;
use crate::workspace::Workspace;

pub(in crate::permute) struct Stratified {
    shape: Shape,
    strata: Arc<Strata>,
    groups: Vec<Group>,
}

impl Stratified {
    pub(super) fn new(shape: Shape, strata: &Arc<Strata>) -> Self {
        Self {
            shape,
            strata: Arc::clone(strata),
            groups: shape.groups(Some(strata)).collect(),
        }
    }

    pub(super) fn write<const N: usize>(
        &self,
        blocks: Blocks<impl Generator>,
        out: &mut [[u8; N]],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Shape { size, take, first } = self.shape;
        let mut items = workspace.borrow::<u32>(size * blocks.block_rows.min(out.len() / take))?;
        let items = &mut *items;
        blocks.for_each_block(take, out, |mut words, skip, out| {
            let rows = out.len() / take;
            for items in items.chunks_exact_mut(size).take(rows) {
                for (item, position) in items.iter_mut().zip(&self.strata.positions) {
                    *item = first + position;
                }
            }
            for group in &self.groups {
                workspace.check()?;
                group.discard(&mut words, skip);
                for (items, row) in items.chunks_exact_mut(size).zip(out.chunks_exact_mut(take)) {
                    let mut word = group.word(&mut words);
                    for (out, place) in row[group.positions()]
                        .iter_mut()
                        .zip(&self.strata.places[group.from..])
                    {
                        let slot = place.slot as usize;
                        let die = roll(&mut word, place.bound as usize);
                        *out = pack(items[slot + die]);
                        items[slot + die] = items[slot];
                    }
                }
                group.discard(&mut words, self.shape.block_rows() - skip - rows);
            }
            Ok(())
        })
    }
}
