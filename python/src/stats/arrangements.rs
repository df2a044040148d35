//! The rearrangements of a permutation test, and their sums on all cores.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use yates::request::{Plan, Stop};
use yates::{Error, Item};

use super::enumeration::Enumeration;
use super::placements::{Placements, Stratum};
use super::refit::{Formula, Refit};
use super::terms::Terms;
use crate::engine::Engine;
use crate::error::to_python;
use crate::pool::interruptibly;

/// A thread makes rows of about this many items at a time: a few of the stream format's blocks.
const PIECE_ITEMS: usize = 1 << 17;

/// The first row, how many rows, and the most threads.
type Job = (u64, usize, Option<usize>);
type Floats<'py> = PyReadonlyArrayDyn<'py, f64>;
type Integers<'py> = PyReadonlyArrayDyn<'py, u32>;
/// A line for each row.
type Results<'py> = PyResult<Bound<'py, PyArray2<f64>>>;

/// Rows that each say which item comes to each position.
#[pyclass(frozen)]
pub struct Arrangements(Rows);

enum Rows {
    Drawn(Box<Plan>),
    Every(Enumeration),
}

/// Beside the constructors, there is a method for each variant of `Terms`.
#[pymethods]
impl Arrangements {
    #[staticmethod]
    fn drawn(engine: &Engine) -> Self {
        Self(Rows::Drawn(Box::new(engine.0.clone())))
    }

    /// `labels` has each position's stratum and class.
    #[staticmethod]
    fn every(labels: Vec<(u32, u32)>) -> PyResult<Self> {
        let enumeration = Enumeration::new(&labels).map_err(to_python)?;
        Ok(Self(Rows::Every(enumeration)))
    }

    /// The one row that leaves every item in its place.
    #[staticmethod]
    fn own(size: usize) -> PyResult<Self> {
        Self::every(vec![(0, 0); size])
    }

    fn items<'py>(&self, py: Python<'py>, job: Job) -> Results<'py> {
        self.compute(py, job, Terms::Items)
    }

    fn sum_at<'py>(
        &self,
        job: Job,
        positions: Integers,
        values: Floats<'py>,
        rule: [[f64; 2]; 2],
    ) -> Results<'py> {
        let terms = Terms::At {
            positions: positions.as_slice()?,
            values: values.as_slice()?.as_chunks().0,
            variance: rule[0],
            errors: rule[1],
        };
        self.compute(values.py(), job, terms)
    }

    fn products<'py>(&self, job: Job, values: Floats<'py>) -> Results<'py> {
        self.compute(values.py(), job, Terms::Products(values.as_slice()?))
    }

    /// `arrays` are the values, the basis and the weights. With neither directions nor strata, it is Wald's.
    fn refits<'py>(
        &self,
        job: Job,
        arrays: [Floats<'py>; 3],
        tested: usize,
        directions: Floats,
        strata: Integers,
    ) -> Results<'py> {
        let refit = Refit {
            values: arrays[0].as_slice()?,
            basis: arrays[1].as_slice()?,
            weights: arrays[2].as_slice()?,
            tested,
            formula: match (directions.as_slice()?, strata.as_slice()?) {
                ([], []) => Formula::Joint,
                (directions, []) => Formula::Separate(directions),
                (_, strata) => Formula::ByStratum(strata),
            },
        };
        self.compute(arrays[0].py(), job, Terms::Refit(refit))
    }

    fn placements<'py>(
        &self,
        job: Job,
        slots: Integers<'py>,
        ties: Integers,
        strata: Vec<Stratum>,
        adds_squares: bool,
    ) -> Results<'py> {
        let placements = Placements {
            columns: slots.shape()[0],
            slots: slots.as_slice()?,
            ties: ties.as_slice()?,
            strata: &strata,
            adds_squares,
        };
        self.compute(slots.py(), job, Terms::Placements(placements))
    }
}

impl Arrangements {
    fn compute<'py>(&self, py: Python<'py>, job: Job, terms: Terms) -> Results<'py> {
        let (start, count, threads) = job;
        // A drawn row may hold only the first of the items.
        let (row_len, size) = match &self.0 {
            Rows::Drawn(plan) => (plan.row_len(), plan.max_value() as usize + 1),
            Rows::Every(enumeration) => (enumeration.size(), enumeration.size()),
        };
        let results = terms.results(row_len);
        let piece_rows = 1 << (PIECE_ITEMS / size.max(results)).max(1).ilog2();
        let mut out = vec![0.0; count * results];
        interruptibly(py, threads, |stop| {
            let pieces = Pieces {
                terms,
                start,
                stop,
                row_len,
                piece_rows,
            };
            match &self.0 {
                Rows::Drawn(plan) => match plan.item_bytes() {
                    1 => pieces.reduce::<u8>(&mut out, |at, rows| plan.fill(at, rows, stop)),
                    2 => pieces.reduce::<u16>(&mut out, |at, rows| plan.fill(at, rows, stop)),
                    _ => pieces.reduce::<u32>(&mut out, |at, rows| plan.fill(at, rows, stop)),
                },
                Rows::Every(enumeration) => pieces.reduce(&mut out, |at, rows| {
                    enumeration.write(at, rows);
                    Ok(())
                }),
            }
        })?;
        PyArray1::from_vec(py, out).reshape([count, results])
    }
}

/// The rows of one call, as the threads share them.
struct Pieces<'a> {
    terms: Terms<'a>,
    start: u64,
    stop: &'a Stop,
    row_len: usize,
    piece_rows: usize,
}

impl Pieces<'_> {
    /// `write` fills a buffer with the rows from an index on. Each row's results have their own place in
    /// `out`, so the pieces need no order.
    fn reduce<T: Item + Default + Into<u32>>(
        &self,
        out: &mut [f64],
        write: impl Fn(u64, &mut [T]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let results = self.terms.results(self.row_len);
        let pieces = out.par_chunks_mut(self.piece_rows * results).enumerate();
        pieces.try_for_each_init(Vec::new, |rows, (number, piece)| {
            let items = piece.len() / results * self.row_len;
            let lacking = |_| Error::out_of_memory((items * size_of::<T>()) as u64);
            rows.try_reserve_exact(items.saturating_sub(rows.len()))
                .map_err(lacking)?;
            rows.resize(items, T::default());
            write(self.start + (number * self.piece_rows) as u64, rows)?;
            self.terms.reduce(rows, self.row_len, piece, self.stop)
        })
    }
}
