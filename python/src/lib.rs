//! The engine for the `yates` Python package, which checks the arguments' types before they get here.

mod engine;
mod error;
mod fields;
mod key;
mod place;
mod search;
mod server;
mod stats;
mod tally;

use pyo3::prelude::*;
use pyo3::types::PyString;
use yates::request::{Runner, Span};

use self::error::to_python;
use self::place::Place;

/// The first index of these rows, and the one after the last.
#[pyfunction]
fn index_range(start: u64, count: Option<u64>, end: Option<u64>) -> PyResult<(u64, u64)> {
    let indexes = Span::new(start, count, end).indexes().map_err(to_python)?;
    Ok((indexes.start, indexes.end))
}

#[pyfunction]
fn require_threads(threads: usize) -> PyResult<()> {
    Runner::threads(threads).map(drop).map_err(to_python)
}

#[pyfunction]
fn require_usable(py: Python, server: Place) -> PyResult<()> {
    server.start(py, |_| Ok(()))
}

#[pyfunction]
fn redacted(text: &str) -> String {
    yates_core::text::redacted(text)
}

#[pyfunction]
fn look_alikes(labels: Vec<Bound<PyString>>) -> Option<[usize; 2]> {
    yates::labels::look_alikes(labels.iter().map(|label| label.to_string_lossy()))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    // Builds the jump tables now, so that no fork can catch another thread halfway through them.
    let farthest = yates::Permutations::builder(1 << 16)
        .take(1)
        .seed(0)
        .stream(u64::MAX)
        .build()
        .map_err(to_python)?;
    farthest.rows(u64::MAX - 3..u64::MAX).for_each(drop);
    let names: Vec<_> = (0..=u8::MAX)
        .filter_map(yates::Card::from_code)
        .map(|card| card.to_string())
        .collect();
    module.add("CARD_NAMES", names)?;
    module.add_function(wrap_pyfunction!(require_usable, module)?)?;
    module.add_function(wrap_pyfunction!(index_range, module)?)?;
    module.add_function(wrap_pyfunction!(require_threads, module)?)?;
    module.add_function(wrap_pyfunction!(redacted, module)?)?;
    module.add_function(wrap_pyfunction!(look_alikes, module)?)?;
    module.add_function(wrap_pyfunction!(key::new_key, module)?)?;
    module.add_function(wrap_pyfunction!(tally::add_tallies, module)?)?;
    module.add_class::<key::Key>()?;
    module.add_class::<engine::Engine>()?;
    stats::register(module)
}
