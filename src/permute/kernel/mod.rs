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
use super::jump::BlockStart;
use super::strata::Strata;
use crate::rows::{Width, with_width};
use crate::{Error, Stop};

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
        place.map_or((position, self.size - position), |place| (place.slot as usize, place.bound as usize))
    }

    fn groups(self, strata: Option<&Strata>) -> impl Iterator<Item = Group> {
        dice::groups(self.size, self.take, move |position| self.place(strata, position).1)
    }
}

pub(super) enum Kernel {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Lanes(lanes::Lanes),
    Short(Short),
    Sparse(Sparse),
    Swaps(Swaps),
    Stratified(Stratified),
}

impl Kernel {
    pub fn fastest(shape: Shape, strata: Option<&Arc<Strata>>) -> Self {
        Self::suited(shape, strata).next().expect("the last kernel suits every request")
    }

    /// Every kernel that can make these rows on this CPU, fastest first.
    pub fn suited(shape: Shape, strata: Option<&Arc<Strata>>) -> impl Iterator<Item = Self> {
        type Maker = fn(Shape, Option<&Arc<Strata>>) -> Option<Kernel>;
        let makers: &[Maker] = &[
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            |shape, strata| lanes::Lanes::new(shape, strata.map(Arc::as_ref)).map(Self::Lanes),
            |shape, strata| strata.is_none().then_some(shape).and_then(Short::new).map(Self::Short),
            |shape, strata| strata.is_none().then_some(shape).and_then(Sparse::new).map(Self::Sparse),
            |shape, strata| {
                Some(match strata {
                    None => Self::Swaps(Swaps::new(shape)),
                    Some(strata) => Self::Stratified(Stratified::new(shape, strata)),
                })
            },
        ];
        makers.iter().filter_map(move |make| make(shape, strata))
    }

    /// Roughly how many values are touched to make one row.
    pub fn row_work(&self, shape: Shape) -> usize {
        match self {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Self::Lanes(_) => shape.take.max(shape.size / 8),
            Self::Short(_) => 8 * shape.take + 32,
            Self::Sparse(_) => shape.take.saturating_mul(16),
            Self::Swaps(_) | Self::Stratified(_) => shape.take.max(shape.size / 4),
        }
    }

    /// Fills `out`, a whole number of rows, from row `start` on.
    pub fn write(
        &self,
        origin: BlockStart,
        block_rows: usize,
        start: u64,
        width: Width,
        out: &mut [u8],
        stop: &Stop,
    ) -> Result<(), Error> {
        let blocks = Blocks::new(origin, block_rows, start);
        with_width!(width, BYTES => self.write_items(blocks, out.as_chunks_mut::<BYTES>().0, stop))
    }

    fn write_items<const N: usize>(
        &self,
        blocks: Blocks,
        out: &mut [[u8; N]],
        stop: &Stop,
    ) -> Result<(), Error> {
        match self {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Self::Lanes(kernel) => kernel.write(blocks, out),
            Self::Short(kernel) => kernel.write(blocks, out),
            Self::Sparse(kernel) => return kernel.write(blocks, out, stop),
            Self::Swaps(kernel) => return kernel.write(blocks, out, stop),
            Self::Stratified(kernel) => return kernel.write(blocks, out, stop),
        }
        Ok(())
    }
}
