//! The rearrangements of a permutation test, and their sums on all cores.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;
use yates::request::{Plan, Stop};
use yates::{Error, Item};

use crate::engine::Engine;
use crate::enumeration::Enumeration;
use crate::error::to_python;
use crate::pool::interruptibly;
use crate::sums::Terms;

/// A thread makes rows of about this many items at a time: a few of the stream format's blocks.
const PIECE_ITEMS: usize = 1 << 17;

/// Rows that each say which item comes to each position.
#[pyclass(frozen)]
pub struct Arrangements(Rows);

enum Rows {
    Drawn(Box<Plan>),
    Every(Enumeration),
    /// Two samples of this length. Row `i` leaves the first, and rotates the second by `i`.
    Rotations(usize),
}

#[pymethods]
impl Arrangements {
    #[staticmethod]
    fn drawn(engine: &Engine) -> Self {
        Self(Rows::Drawn(Box::new(engine.0.clone())))
    }

    /// `labels` has each position's stratum and class.
    #[staticmethod]
    fn every(labels: Vec<(u32, u32)>) -> PyResult<Self> {
        Ok(Self(Rows::Every(
            Enumeration::new(&labels).map_err(to_python)?,
        )))
    }

    #[staticmethod]
    fn rotations(len: usize) -> Self {
        Self(Rows::Rotations(len))
    }

    /// Fills `out` with a result for each row from `start` on. `terms` names a variant of `Terms`.
    #[expect(
        clippy::too_many_arguments,
        reason = "Python passes no enum with fields"
    )]
    fn compute(
        &self,
        py: Python,
        terms: &str,
        table: PyReadonlyArray2<f64>,
        positions: usize,
        start: u64,
        mut out: PyReadwriteArray2<f64>,
        threads: Option<usize>,
    ) -> PyResult<()> {
        let columns = table.shape()[1];
        let table = table.as_slice()?;
        let terms = match terms {
            "items" => Terms::Items,
            "prefix" => Terms::Prefix {
                table,
                columns,
                positions,
            },
            "every other" => Terms::EveryOther(table),
            "products" => Terms::Products(table),
            other => {
                return Err(PyValueError::new_err(format!(
                    "there are no terms called {other}"
                )));
            }
        };
        let out = out.as_slice_mut()?;
        interruptibly(py, threads, |stop| self.0.compute(terms, start, out, stop))
    }

    /// The same for `Terms::At`.
    fn sum_at(
        &self,
        py: Python,
        positions: PyReadonlyArray1<u32>,
        table: PyReadonlyArray2<f64>,
        start: u64,
        mut out: PyReadwriteArray2<f64>,
        threads: Option<usize>,
    ) -> PyResult<()> {
        let terms = Terms::At {
            positions: positions.as_slice()?,
            table: table.as_slice()?.as_chunks().0,
        };
        let out = out.as_slice_mut()?;
        interruptibly(py, threads, |stop| self.0.compute(terms, start, out, stop))
    }

    /// The same for `Terms::Weighted`.
    #[expect(clippy::too_many_arguments, reason = "as for `compute`")]
    fn weigh(
        &self,
        py: Python,
        values: PyReadonlyArray1<f64>,
        weights: PyReadonlyArray2<f64>,
        square_weights: PyReadonlyArray2<f64>,
        start: u64,
        mut out: PyReadwriteArray2<f64>,
        threads: Option<usize>,
    ) -> PyResult<()> {
        let terms = Terms::Weighted {
            values: values.as_slice()?,
            weights: weights.as_slice()?,
            square_weights: square_weights.as_slice()?,
        };
        let out = out.as_slice_mut()?;
        interruptibly(py, threads, |stop| self.0.compute(terms, start, out, stop))
    }
}

impl Rows {
    fn compute(&self, terms: Terms, start: u64, out: &mut [f64], stop: &Stop) -> Result<(), Error> {
        match self {
            Self::Drawn(plan) => {
                let job = Job {
                    terms,
                    start,
                    stop,
                    row_len: plan.row_len(),
                    size: plan.max_value() as usize + 1,
                };
                match plan.item_bytes() {
                    1 => job.share_out::<u8>(out, |start, rows| plan.fill(start, rows, stop)),
                    2 => job.share_out::<u16>(out, |start, rows| plan.fill(start, rows, stop)),
                    _ => job.share_out::<u32>(out, |start, rows| plan.fill(start, rows, stop)),
                }
            }
            Self::Every(enumeration) => {
                let size = enumeration.size();
                Job {
                    terms,
                    start,
                    stop,
                    row_len: size,
                    size,
                }
                .share_out(out, |start, rows| {
                    enumeration.write(start, rows);
                    Ok(())
                })
            }
            &Self::Rotations(len) => {
                let size = 2 * len;
                Job {
                    terms,
                    start,
                    stop,
                    row_len: size,
                    size,
                }
                .share_out(out, |start, rows| {
                    write_rotations(len, start, rows);
                    Ok(())
                })
            }
        }
    }
}

fn write_rotations(len: usize, start: u64, out: &mut [u32]) {
    for (row, index) in out.chunks_exact_mut(2 * len).zip(start..) {
        for (item, position) in row.iter_mut().zip(0..) {
            *item = position;
        }
        row[len..].rotate_right((index % len as u64) as usize);
    }
}

/// One call of `compute`.
struct Job<'a> {
    terms: Terms<'a>,
    start: u64,
    stop: &'a Stop,
    row_len: usize,
    /// The number of items, of which a row may hold only the first.
    size: usize,
}

impl Job<'_> {
    /// `write` fills a buffer with the rows from an index on. Each row's results have their own place in
    /// `out`, so the pieces need no order.
    fn share_out<T: Item + Default + Into<u32>>(
        &self,
        out: &mut [f64],
        write: impl Fn(u64, &mut [T]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let results = self.terms.results(self.row_len);
        let piece_rows = 1 << (PIECE_ITEMS / self.size).max(1).ilog2();
        let pieces = out.par_chunks_mut(piece_rows * results).enumerate();
        let scratch = || (Vec::new(), Vec::new());
        pieces.try_for_each_init(scratch, |(rows, gathered), (number, piece)| {
            self.stop.check()?;
            let items = piece.len() / results * self.row_len;
            let lacking = |_| Error::out_of_memory((items * size_of::<T>()) as u64);
            rows.try_reserve_exact(items.saturating_sub(rows.len()))
                .map_err(lacking)?;
            rows.resize(items, T::default());
            write(self.start + (number * piece_rows) as u64, rows)?;
            for (row, out) in rows
                .chunks_exact(self.row_len)
                .zip(piece.chunks_exact_mut(results))
            {
                self.terms.reduce(row, gathered, out);
            }
            Ok(())
        })
    }
}
