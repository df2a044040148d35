//! The rows of a valid request for permutations.

use std::sync::Arc;

use super::kernel::{Backend, Drawn, Kernel, KernelPicker, Shape};
use super::strata::Strata;
use crate::Error;
use crate::rows::{Source, Width};
use crate::words::{AnyGenerator, Origin};
use crate::workspace::Workspace;

pub(crate) struct Shuffling {
    shape: Shape,
    generator: AnyGenerator,
    kernels: KernelPicker<Kernel>,
}

impl Shuffling {
    pub(super) fn new(origin: &Origin, shape: Shape, strata: Option<&Arc<Strata>>) -> Self {
        Self {
            shape,
            generator: origin.generator(shape.size as u32),
            kernels: KernelPicker::new(Kernel::candidates(shape, strata)),
        }
    }

    /// Some rows that are not yet made, if the lanes suit them. They must have no strata, and count from 0.
    pub fn draw<'a>(
        &'a self,
        start: u64,
        rows: usize,
        backend: Backend,
        workspace: Workspace<'a>,
    ) -> Option<Result<Drawn<'a>, Error>> {
        let kernel = self.kernels.first();
        kernel.draw(&self.generator, start, rows, backend, workspace)
    }
}

impl Source for Shuffling {
    fn row_len(&self) -> usize {
        self.shape.take
    }

    fn max_value(&self) -> u32 {
        self.shape.first + (self.shape.size - 1) as u32
    }

    fn block_rows(&self) -> usize {
        self.shape.block_rows()
    }

    fn row_work(&self) -> usize {
        self.kernels.first().row_work()
    }

    fn write(
        &self,
        start: u64,
        width: Width,
        out: &mut [u8],
        workspace: Workspace,
    ) -> Result<(), Error> {
        self.kernels.run(out.len() / width.bytes(), |kernel| {
            kernel.write(&self.generator, start, width, out, workspace)
        })
    }
}
