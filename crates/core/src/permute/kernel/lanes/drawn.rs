//! Rows whose words are drawn, but which are not yet made.
//!
//! A search looks at a few positions of every row, and drops most rows for what it sees there. The words
//! of the others are moved together, so that the vectors stay full for whatever is looked at next.

use super::Lanes;
use super::columns::WordColumns;
use super::trace::trace_some;
use super::transpose::{SQUARE, transpose};
use crate::Error;
use crate::permute::kernel::blocks::Blocks;
use crate::permute::kernel::byte_table::{ByteTable, Line, TILE};
use crate::permute::kernel::cpu::vector::{Cpu, Vector};
use crate::permute::kernel::cpu::{Backend, with_cpu};
use crate::words::Generator;
use crate::workspace::Workspace;

/// The rows have no strata, and count from 0.
pub(crate) struct Drawn<'a> {
    lanes: &'a Lanes,
    backend: Backend,
    columns: WordColumns<'a>,
    rows: usize,
}

/// Where [`Drawn::lay_out`] puts what.
pub(crate) struct Layout<'a> {
    /// In rising order.
    pub positions: &'a [usize],
    /// The line of a tile that each of those goes to.
    pub lines: &'a [usize],
    pub lines_per_tile: usize,
    /// What stands for each value, unless it stands for itself.
    pub codes: Option<&'a ByteTable>,
}

/// One vector for each position.
struct Tracer<V> {
    positions: Vec<V>,
    targets: Vec<V>,
    values: Vec<V>,
}

impl<'a> Drawn<'a> {
    pub(in crate::permute::kernel) fn new(
        lanes: &'a Lanes,
        backend: Backend,
        blocks: Blocks<impl Generator>,
        rows: usize,
        workspace: Workspace<'a>,
    ) -> Result<Self, Error> {
        Ok(Self {
            lanes,
            backend,
            columns: WordColumns::draw(&lanes.groups, blocks, rows, workspace)?,
            rows,
        })
    }

    /// Drops all rows but those with these numbers, which rise.
    pub fn keep(&mut self, kept: &[u32]) {
        for column in self.columns.words.chunks_exact_mut(self.columns.stride) {
            for (row, &from) in kept.iter().enumerate() {
                column[row] = column[from as usize];
            }
        }
        self.rows = kept.len();
    }

    /// Fills `strip` with the next tiles and visits them, until all rows have been seen.
    pub fn lay_out(&self, layout: &Layout, strip: &mut [Line], visit: &mut dyn FnMut(&[Line])) {
        with_cpu!(self.backend, cpu => self.lay_out_on(cpu, layout, strip, visit));
    }

    fn lay_out_on<C: Cpu>(
        &self,
        cpu: C,
        layout: &Layout,
        strip: &mut [Line],
        visit: &mut dyn FnMut(&[Line]),
    ) {
        let mut tracer = Tracer::new(cpu, self.lanes.shape.take);
        let strip_rows = strip.len() / layout.lines_per_tile * TILE;
        for from in (0..self.rows).step_by(strip_rows) {
            let rows = strip_rows.min(self.rows - from);
            for row in (0..rows).step_by(C::Vector::BYTES) {
                let values = self.trace(cpu, from + row, layout.positions, &mut tracer);
                let tile = &mut strip[row / TILE * layout.lines_per_tile..];
                cpu.run(
                    #[inline(always)]
                    || layout.store(cpu, values, row % TILE, tile),
                );
            }
            visit(&strip[..rows.div_ceil(TILE) * layout.lines_per_tile]);
        }
    }

    /// Makes the rows, with a byte for each value.
    pub fn write(&self, out: &mut [u8]) {
        with_cpu!(self.backend, cpu => self.write_on(cpu, out));
    }

    fn write_on<C: Cpu>(&self, cpu: C, out: &mut [u8]) {
        let take = self.lanes.shape.take;
        let every_position = Vec::from_iter(0..take);
        let mut tracer = Tracer::new(cpu, take);
        let mut staged = vec![0; C::Vector::BYTES * take + SQUARE];
        for (number, rows) in out.chunks_mut(C::Vector::BYTES * take).enumerate() {
            let values = self.trace(cpu, number * C::Vector::BYTES, &every_position, &mut tracer);
            cpu.run(
                #[inline(always)]
                || transpose(cpu, values, take, &mut staged),
            );
            rows.copy_from_slice(&staged[..rows.len()]);
        }
    }

    /// The values of a vector's worth of rows from `row` on. Only those at the `wanted` positions are sure.
    fn trace<'t, C: Cpu>(
        &self,
        cpu: C,
        row: usize,
        wanted: &[usize],
        tracer: &'t mut Tracer<C::Vector>,
    ) -> &'t [C::Vector] {
        let Tracer {
            positions,
            targets,
            values,
        } = tracer;
        let end = wanted.last().map_or(0, |last| last + 1);
        let words = &self.columns.words[row..];
        cpu.run(
            #[inline(always)]
            || {
                let throws = &self.lanes.throws;
                throws.roll(cpu, words, self.columns.stride, end, positions, targets);
                trace_some(wanted, positions, targets, values);
            },
        );
        values
    }
}

impl Layout<'_> {
    #[inline(always)]
    fn store<C: Cpu>(&self, cpu: C, values: &[C::Vector], row: usize, tile: &mut [Line]) {
        for (&position, &line) in self.positions.iter().zip(self.lines) {
            let code = match self.codes {
                Some(codes) => codes.look_up(cpu, values[position]),
                None => values[position],
            };
            code.store(&mut tile[line].0[row..]);
        }
    }
}

impl<V: Vector> Tracer<V> {
    fn new(cpu: impl Cpu<Vector = V>, take: usize) -> Self {
        let positions = super::counting_up(cpu, 0..take);
        Self {
            targets: positions.clone(),
            values: vec![positions[0]; take.next_multiple_of(SQUARE)],
            positions,
        }
    }
}
