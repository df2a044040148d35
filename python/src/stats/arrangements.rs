//! The rearrangements of a permutation test, and their sums on all cores.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use yates::request::{Plan, Stop};
use yates::{Error, Item};

use super::Values;
use super::enumeration::Enumeration;
use super::terms::Terms;
use crate::engine::Engine;
use crate::error::to_python;
use crate::place::interruptibly;

/// A thread makes rows of about this many items at a time: a few of the stream format's blocks.
const PIECE_ITEMS: usize = 1 << 17;

/// Rows that each say which item comes to each position.
#[pyclass(frozen)]
pub struct Arrangements(Rows);

enum Rows {
    Drawn(Box<Plan>),
    Every(Enumeration),
}

#[pymethods]
impl Arrangements {
    #[staticmethod]
    fn drawn(engine: &Engine) -> Self {
        Self(Rows::Drawn(Box::new(engine.0.clone())))
    }

    /// `labels` has each position's stratum and class.
    #[staticmethod]
    fn every(labels: Values<u32>) -> PyResult<Self> {
        let enumeration = Enumeration::new(labels.as_chunks().0).map_err(to_python)?;
        Ok(Self(Rows::Every(enumeration)))
    }

    /// A line of results for each of `count` rows from `start` on.
    fn compute<'py>(
        &self,
        py: Python<'py>,
        terms: Terms,
        start: u64,
        count: usize,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        // A drawn row may hold only the first of the items.
        let (row_len, size) = match &self.0 {
            Rows::Drawn(plan) => (plan.row_len(), plan.max_value() as usize + 1),
            Rows::Every(enumeration) => (enumeration.size(), enumeration.size()),
        };
        let results = terms.results(row_len);
        let mut out = vec![0.0; count * results];
        let piece_rows = 1 << (PIECE_ITEMS / size.max(results)).max(1).ilog2();
        interruptibly(py, threads, |stop| {
            let pieces = out.par_chunks_mut(piece_rows * results).enumerate();
            pieces.try_for_each(|(number, out)| {
                let start = start + (number * piece_rows) as u64;
                let items = out.len() / results * row_len;
                match &self.0 {
                    Rows::Drawn(plan) => match plan.item_bytes() {
                        1 => reduce_drawn::<u8>(plan, start, items, &terms, out, stop),
                        2 => reduce_drawn::<u16>(plan, start, items, &terms, out, stop),
                        _ => reduce_drawn::<u32>(plan, start, items, &terms, out, stop),
                    },
                    Rows::Every(every) => {
                        terms.reduce(&every.rows(start, items), row_len, out, stop)
                    }
                }
            })
        })?;
        PyArray1::from_vec(py, out).reshape([count, results])
    }
}

fn reduce_drawn<T: Item + Default + Into<u32>>(
    plan: &Plan,
    start: u64,
    items: usize,
    terms: &Terms,
    out: &mut [f64],
    stop: &Stop,
) -> Result<(), Error> {
    let mut rows = vec![T::default(); items];
    plan.fill(start, &mut rows, stop)?;
    terms.reduce(&rows, plan.row_len(), out, stop)
}
