//! The engine for the `yates` Python package, which checks the arguments' types before they get here.

mod batch_maker;
mod engine;
mod error;
mod fields;
mod key;
mod per_process;
mod place;
mod row_stream;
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
fn thread_count(most: Option<usize>) -> PyResult<usize> {
    Ok(Runner::threads(most).map_err(to_python)?.thread_count())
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
fn without_keys(text: &str) -> String {
    yates_core::text::without_keys(text)
}

#[pyfunction]
fn look_alikes(labels: Vec<Bound<PyString>>) -> Option<[usize; 2]> {
    yates::labels::look_alikes(labels.iter().map(|label| label.to_string_lossy()))
}

// The GIL keeps a fork from finding our locks held, so a free-threaded Python must turn it on.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        batch_maker::BatchMaker, engine::Engine, index_range, key::Key, key::new_key, look_alikes,
        redacted, require_usable, row_stream::RowStream, tally::add_tallies, thread_count,
        without_keys,
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        // Builds the jump tables now, so that no fork can catch another thread halfway through them.
        let farthest = yates::Permutations::builder(1 << 16)
            .take(1)
            .stream(u64::MAX);
        let farthest = farthest.seed(0).build().map_err(crate::to_python)?;
        farthest.rows(u64::MAX - 3..u64::MAX).for_each(drop);
        let cards = (0..=u8::MAX).filter_map(yates::Card::from_code);
        module.add("CARD_NAMES", Vec::from_iter(cards.map(yates::Card::name)))?;
        crate::stats::register(module)
    }
}
