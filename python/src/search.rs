//! A running search, as a Python iterator.

use std::sync::{Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::pool::pool;
use crate::to_python;

type Batches = Box<dyn Iterator<Item = Result<yates::Matches, yates::Error>> + Send>;
type IndexesAndCodes<'py> = (Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<u8>>);

#[pyclass(frozen)]
pub struct Search {
    pub batches: Mutex<Batches>,
    pub threads: Option<usize>,
}

#[pymethods]
impl Search {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    /// Each batch is brief, so Python answers Ctrl-C between them.
    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<IndexesAndCodes<'py>>> {
        let pool = pool(py, self.threads)?;
        let batch = py.detach(|| {
            let batches = &mut *self.batches.lock().unwrap_or_else(PoisonError::into_inner);
            pool.install(|| batches.next())
        });
        let batch = batch.transpose().map_err(to_python)?;
        Ok(batch.map(|matches| (matches.indexes.into_pyarray(py), matches.codes.into_pyarray(py))))
    }
}
