//! The engine for the `yates` Python package, which checks the arguments' types before they get here.

mod engine;
mod key;
mod pool;
mod resample;
mod search;
mod tally;

use pyo3::exceptions::{PyLookupError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use yates::internal::{Span, thread_count};

fn to_python(error: yates::Error) -> PyErr {
    match error {
        yates::Error::Invalid { message, .. } => PyValueError::new_err(message),
        yates::Error::NoMatch { .. } => PyLookupError::new_err(error.to_string()),
        yates::Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

/// The first index of these rows, and the one after the last.
#[pyfunction]
fn index_range(start: u64, count: Option<u64>, end: Option<u64>) -> PyResult<(u64, u64)> {
    let indexes = Span { start, count, end }.indexes().map_err(to_python)?;
    Ok((indexes.start, indexes.end))
}

#[pyfunction]
fn require_threads(threads: usize) -> PyResult<()> {
    thread_count(Some(threads)).map(drop).map_err(to_python)
}

#[pyfunction]
fn without_keys(text: &str) -> String {
    yates::internal::without_keys(text)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    // Builds the jump tables now, so that no fork can catch another thread halfway through them.
    let farthest =
        yates::Permutations::builder(1 << 16).take(1).seed(0).stream(u64::MAX).build().map_err(to_python)?;
    farthest.rows(u64::MAX - 3..u64::MAX).for_each(drop);
    let names: Vec<_> =
        (0..=u8::MAX).filter_map(yates::Card::from_code).map(|card| card.to_string()).collect();
    module.add("CARD_NAMES", names)?;
    module.add("DESCRIPTORS", &include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"))[..])?;
    module.add_function(wrap_pyfunction!(index_range, module)?)?;
    module.add_function(wrap_pyfunction!(require_threads, module)?)?;
    module.add_function(wrap_pyfunction!(without_keys, module)?)?;
    module.add_function(wrap_pyfunction!(key::new_key, module)?)?;
    module.add_function(wrap_pyfunction!(tally::moments, module)?)?;
    module.add_class::<resample::Arrangements>()?;
    module.add_class::<key::Key>()?;
    module.add_class::<tally::Counter>()?;
    module.add_class::<engine::Engine>()
}
