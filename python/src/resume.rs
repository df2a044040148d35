//! The library's rules for resuming, for the client in `_client.py`. Times are in seconds.

use std::time::Duration;

use pyo3::prelude::*;
use yates::request;

use crate::error::to_python;
use crate::tally::PlainTally;

#[pyclass]
pub struct Remainder(pub Box<request::Remainder>);

#[pymethods]
impl Remainder {
    #[getter]
    fn start(&self) -> u64 {
        self.0.span().start
    }

    #[getter]
    fn count(&self) -> Option<u64> {
        self.0.span().count
    }

    #[getter]
    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    fn begin_call(&mut self) {
        self.0.begin_call();
    }

    /// The seed or key was drawn here, so none is taken from the server.
    fn take_origin(&mut self, seed: Option<u64>, commitment: &str) -> PyResult<()> {
        self.0.take_origin(seed, commitment, "").map_err(to_python)
    }

    fn take_features(&mut self, listed: Vec<String>) {
        self.0.take_features(&listed);
    }

    fn take_rows(&mut self, next_start: u64, count: u64, indexes: Vec<u64>) -> PyResult<()> {
        self.0
            .take_rows(next_start, count, &indexes)
            .map_err(to_python)
    }

    fn take_tally(&mut self, next_start: u64, tally: PlainTally) -> PyResult<PlainTally> {
        self.0
            .take_tally(next_start, tally.0)
            .cloned()
            .map(PlainTally)
            .map_err(to_python)
    }
}

#[pyclass]
pub struct Retries(request::Retries);

#[pymethods]
impl Retries {
    #[classattr]
    const SHORTEST_WAIT: f64 = request::Retries::SHORTEST_WAIT.as_secs_f64();

    #[new]
    fn new(retry_for: f64) -> Self {
        Self(request::Retries::new(duration_of(retry_for)))
    }

    #[staticmethod]
    fn may_pass(code: i32) -> bool {
        request::Retries::may_pass(code)
    }

    fn wait(&self) -> f64 {
        self.0.wait().as_secs_f64()
    }

    fn fail(&mut self, waited: f64) -> Option<f64> {
        self.0
            .fail(duration_of(waited))
            .map(|pause| pause.as_secs_f64())
    }
}

/// Infinity is allowed, and means for ever.
fn duration_of(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}
