//! The fast ways to make rows, and the choice between them. All give the reference's rows.
#![allow(unsafe_code)]

mod blocks;
mod cpu;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod lanes;
mod runs;
mod short;
mod sparse;
mod stratified;
mod swaps;

use std::sync::Arc;

use self::blocks::Blocks;
use self::short::Short;
use self::sparse::Sparse;
use self::stratified::Stratified;
use self::swaps::Swaps;
use super::dice::{self, Group};
use super::strata::Strata;
use crate::Error;
use crate::rows::{Width, with_width};
use crate::words::{AnyGenerator, Generator};
use crate::workspace::Workspace;

/// What a kernel needs to know of a request.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub size: usize,
    pub take: usize,
    pub first: u32,
}

impl Shape {
    /// Step 1 of the format.
    pub fn block_rows(self) -> usize {
        1 << (65536 / self.size).max(1).ilog2()
    }

    /// A position's slot and bound.
    fn place(self, strata: Option<&Strata>, position: usize) -> (usize, usize) {
        let place = strata.map(|strata| strata.places[position]);
        place.map_or((position, self.size - position), |place| {
            (place.slot as usize, place.bound as usize)
        })
    }

    fn groups(self, strata: Option<&Strata>) -> impl Iterator<Item = Group> {
        dice::groups(self.size, self.take, move |position| {
            self.place(strata, position).1
        })
    }
}

pub(super) struct Kernel {
    shape: Shape,
    variant: Variant,
}

enum Variant {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Lanes(lanes::Lanes),
    Short(Short),
    Sparse(Sparse),
    Swaps(Swaps),
    Stratified(Stratified),
}

impl Kernel {
    pub fn fastest(shape: Shape, strata: Option<&Arc<Strata>>) -> Self {
        Self::suited(shape, strata)
            .next()
            .expect("the last kernel suits every request")
    }

    /// Every kernel that can make these rows on this CPU, fastest first.
    pub fn suited(shape: Shape, strata: Option<&Arc<Strata>>) -> impl Iterator<Item = Self> {
        type Maker = fn(Shape, Option<&Arc<Strata>>) -> Option<Variant>;
        let makers: &[Maker] = &[
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            |shape, strata| lanes::Lanes::new(shape, strata.map(Arc::as_ref)).map(Variant::Lanes),
            |shape, strata| {
                if strata.is_none() {
                    Short::new(shape).map(Variant::Short)
                } else {
                    None
                }
            },
            |shape, strata| {
                if strata.is_none() {
                    Sparse::new(shape).map(Variant::Sparse)
                } else {
                    None
                }
            },
            |shape, strata| match strata {
                None => Some(Variant::Swaps(Swaps::new(shape))),
                Some(strata) => Some(Variant::Stratified(Stratified::new(shape, strata))),
            },
        ];
        makers.iter().filter_map(move |make| {
            Some(Self {
                shape,
                variant: make(shape, strata)?,
            })
        })
    }

    #[cfg(test)]
    pub fn name(&self) -> &'static str {
        match self.variant {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Variant::Lanes(_) => "lanes",
            Variant::Short(_) => "short",
            Variant::Sparse(_) => "sparse",
            Variant::Swaps(_) => "swaps",
            Variant::Stratified(_) => "stratified",
        }
    }

    /// Roughly how many values are touched to make one row.
    pub fn row_work(&self) -> usize {
        let Shape { size, take, .. } = self.shape;
        match self.variant {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Variant::Lanes(_) => take.max(size / 8),
            Variant::Short(_) => 8 * take + 32,
            Variant::Sparse(_) => take.saturating_mul(8),
            Variant::Swaps(_) => take.max(size / 4),
            Variant::Stratified(_) => size,
        }
    }

    /// Fills `out`, a whole number of rows, from row `start` on. `origin` is block 0.
    pub fn write(
        &self,
        origin: &AnyGenerator,
        start: u64,
        width: Width,
        out: &mut [u8],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let block_rows = self.shape.block_rows();
        with_width!(width, BYTES => {
            let out = out.as_chunks_mut::<BYTES>().0;
            match origin {
                AnyGenerator::Xoshiro(origin) => {
                    let blocks = Blocks::new(origin, block_rows, start);
                    self.write_items(blocks, out, workspace)
                }
                AnyGenerator::ChaCha(origin) => {
                    let blocks = Blocks::new(origin, block_rows, start);
                    self.write_items(blocks, out, workspace)
                }
            }
        })
    }

    fn write_items<const N: usize>(
        &self,
        blocks: Blocks<impl Generator>,
        out: &mut [[u8; N]],
        workspace: Workspace,
    ) -> Result<(), Error> {
        match &self.variant {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Variant::Lanes(kernel) => kernel.write(blocks, out, workspace),
            Variant::Short(kernel) => kernel.write(blocks, out, workspace),
            Variant::Sparse(kernel) => kernel.write(blocks, out, workspace),
            Variant::Swaps(kernel) => kernel.write(blocks, out, workspace),
            Variant::Stratified(kernel) => kernel.write(blocks, out, workspace),
        }
    }
}
