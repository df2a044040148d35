//! The fast ways to make rows, and the choice between them. All give the reference's rows.
#![allow(unsafe_code)]

mod blocks;
mod cpu;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod lanes;
mod runs;
mod short;
mod sparse;
mod swaps;

use self::blocks::Blocks;
use self::short::Short;
use self::sparse::Sparse;
use self::swaps::Swaps;
use super::dice::{self, Group};
use super::jump::Generator;
use crate::rows::{Width, with_width};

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

    fn groups(self) -> impl Iterator<Item = Group> {
        dice::groups(self.size, self.take, move |position| self.size - position)
    }
}

pub(super) enum Kernel {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Lanes(lanes::Lanes),
    Short(Short),
    Sparse(Sparse),
    Swaps(Swaps),
}

impl Kernel {
    pub fn fastest(shape: Shape) -> Self {
        Self::suited(shape).next().expect("the swaps kernel suits every shape")
    }

    /// Every kernel that can make rows of this shape on this CPU, fastest first.
    pub fn suited(shape: Shape) -> impl Iterator<Item = Self> {
        let makers: &[fn(Shape) -> Option<Self>] = &[
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            |shape| lanes::Lanes::new(shape).map(Self::Lanes),
            |shape| Short::new(shape).map(Self::Short),
            |shape| Sparse::new(shape).map(Self::Sparse),
            |shape| Some(Self::Swaps(Swaps::new(shape))),
        ];
        makers.iter().filter_map(move |make| make(shape))
    }

    /// Roughly how many values are touched to make one row.
    pub fn row_work(&self, shape: Shape) -> usize {
        match self {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Self::Lanes(_) => shape.take,
            Self::Short(_) => 8 * shape.take + 32,
            Self::Sparse(_) => shape.take.saturating_mul(16),
            Self::Swaps(_) => shape.take.max(shape.size / 4),
        }
    }

    /// Fills `out`, a whole number of rows, from row `start` on.
    pub fn write(&self, origin: &Generator, block_rows: usize, start: u64, width: Width, out: &mut [u8]) {
        let blocks = Blocks::new(origin, block_rows, start);
        with_width!(width, BYTES => {
                    let out = out.as_chunks_mut::<BYTES>().0;
                    match self {
                        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        Self::Lanes(kernel) => kernel.write(blocks, out),
                        Self::Short(kernel) => kernel.write(blocks, out),
                        Self::Sparse(kernel) => kernel.write(blocks, out),
                        Self::Swaps(kernel) => kernel.write(blocks, out),
                    }
                });
    }
}
