//! Filling a caller's buffer. The pieces need no order, so plain rayon shares them out.

use std::ops::Range;

use rayon::prelude::*;

use super::Plan;
use crate::rows::{Cost, Item, Source, Width};
use crate::span::Span;
use crate::workspace::{Scratch, Scratches, Stop, Workspace};
use crate::{Error, require};

impl Plan {
    /// Fills `out` with whole rows from index `start` on, whatever the plan's span, in parallel on the
    /// current rayon pool.
    ///
    /// # Errors
    /// If the plan is a search or a tally, `out` is not a whole number of rows, `T` is too narrow, the indexes
    /// reach 2^64 − 1, there is no memory for making a row, or `stop` is raised.
    pub fn fill<T: Item>(&self, start: u64, out: &mut [T], stop: &Stop) -> Result<(), Error> {
        let indexes = self.indexes_to_fill(start, out)?;
        let (source, cost) = (self.source(), cost_of(self.source()));
        let threads = cost.threads_per_row(indexes.end - start, rayon::current_num_threads);
        let write = |start: u64, piece: &mut [T], scratch: &Scratch| {
            let workspace = scratch.workspace_until(stop).on_threads(threads);
            write_items(source, start, piece, workspace)
        };
        let Some(head) = cost.split(indexes.clone()).next() else {
            return Ok(());
        };
        if head == indexes {
            return write(start, out, &Scratch::default());
        }

        // After a first piece of its own length, each begins where a block does.
        let (row_len, step) = (self.row_len(), cost.full_step());
        let (head_out, rest_out) = out.split_at_mut((head.end - start) as usize * row_len);
        let rest = rest_out.par_chunks_mut(step as usize * row_len).enumerate();
        let rest = rest.map(|(number, piece)| (head.end + number as u64 * step, piece));
        let scratches = Scratches::new(rayon::current_num_threads());
        rayon::iter::once((start, head_out))
            .chain(rest.with_max_len(1))
            .try_for_each(|(start, piece)| write(start, piece, scratches.of_this_thread()))
    }

    /// Like [`fill`](Self::fill), for a program that has threads of its own, or wants none.
    ///
    /// # Errors
    /// As for `fill`.
    pub fn fill_on_this_thread<T: Item>(
        &self,
        start: u64,
        out: &mut [T],
        stop: &Stop,
    ) -> Result<(), Error> {
        let indexes = self.indexes_to_fill(start, out)?;
        let (source, scratch) = (self.source(), Scratch::default());
        let place = |index: u64| (index - start) as usize * self.row_len();
        cost_of(source).split(indexes).try_for_each(|piece| {
            let out = &mut out[place(piece.start)..place(piece.end)];
            write_items(source, piece.start, out, scratch.workspace_until(stop))
        })
    }

    fn indexes_to_fill<T: Item>(&self, start: u64, out: &[T]) -> Result<Range<u64>, Error> {
        let gives_every_row = !self.parts.selection.is_search() && self.parts.counting.is_none();
        require!(
            gives_every_row,
            "condition",
            "a search or a tally can't fill a buffer: use run or tally"
        );
        let max = self.max_value();
        let name = std::any::type_name::<T>();
        require!(
            u64::from(max) <= T::MAX,
            "out",
            "values go up to {max}, but {name} stops at {}",
            T::MAX
        );
        let row_len = self.row_len();
        require!(
            out.len().is_multiple_of(row_len),
            "out",
            "the buffer holds {} values, which is not a whole number of rows of {row_len}",
            out.len()
        );
        let rows = (out.len() / row_len) as u64;
        Span::new(start, Some(rows), None).indexes()
    }

    /// Whether [`fill`](Self::fill) makes these rows within milliseconds, and on the calling thread alone.
    /// A caller can then skip `ThreadPool::install`, which takes longer than a row.
    pub fn fills_at_once(&self, indexes: Range<u64>) -> bool {
        cost_of(self.source()).is_brief(indexes)
    }
}

/// The buffer exists already, so only the work limits a piece.
fn cost_of(source: &dyn Source) -> Cost {
    source.cost(0)
}

fn write_items<T: Item>(
    source: &dyn Source,
    start: u64,
    out: &mut [T],
    workspace: Workspace,
) -> Result<(), Error> {
    workspace.check()?;
    let (width, bytes) = (Width::holding(T::MAX), bytemuck::cast_slice_mut(out));
    source.write(start, width, bytes, workspace)?;
    if cfg!(target_endian = "big") {
        bytes
            .chunks_exact_mut(width.bytes())
            .for_each(<[u8]>::reverse);
    }
    Ok(())
}
