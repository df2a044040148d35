//! The rearrangements of a permutation test, for Python.

use numpy::{PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use yates::internal::{self, Enumeration, Table, Terms};

use crate::engine::Engine;
use crate::pool::interruptibly;
use crate::to_python;

#[pyclass(frozen)]
pub struct Arrangements(internal::Arrangements);

#[pymethods]
impl Arrangements {
    #[staticmethod]
    fn drawn(engine: &Engine) -> PyResult<Self> {
        match &engine.table {
            Table::Permutations(rows) => Ok(Self(internal::Arrangements::Drawn(rows.clone()))),
            Table::Deals(_) => Err(PyValueError::new_err("deals are no rearrangements")),
        }
    }

    /// `labels` has each position's stratum and class.
    #[staticmethod]
    fn every(labels: Vec<(u32, u32)>) -> PyResult<Self> {
        Ok(Self(internal::Arrangements::Every(Enumeration::new(&labels).map_err(to_python)?)))
    }

    #[staticmethod]
    fn rotations(len: usize) -> Self {
        Self(internal::Arrangements::Rotations(len))
    }

    /// Fills `out` with a result for each row from `start` on. `terms` names a variant of `Terms`.
    #[allow(clippy::too_many_arguments, reason = "Python passes no enum with fields")]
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
        let (columns, table, out) = (table.shape()[1], table.as_slice()?, out.as_slice_mut()?);
        let terms = match terms {
            "items" => Terms::Items,
            "prefix" => Terms::Prefix { table, columns, positions },
            "every other" => Terms::EveryOther(table),
            "products" => Terms::Products(table),
            other => return Err(PyValueError::new_err(format!("there are no terms called {other}"))),
        };
        interruptibly(py, threads, |stop| self.0.compute(terms, start, out, stop))
    }
}
