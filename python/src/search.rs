//! A running search, as a Python iterator.

use std::sync::{Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use yates::request::{Batch, Plan, Span, Stop};
use yates::{Error, Matches};

use crate::per_process::PerProcess;
use crate::place::Place;

pub type IndexesAndCodes<'py> = (Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<u8>>);

/// The mutex is never locked. It lets Python share the iterator between threads.
type Running = Mutex<Box<dyn Iterator<Item = Result<Matches, Error>> + Send>>;

#[pyclass]
pub struct Search {
    plan: Plan,
    place: Place,
    /// What has not been handed out yet.
    rest: Span,
    running: PerProcess<(Stop, Running)>,
}

#[pymethods]
impl Search {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<IndexesAndCodes<'py>>> {
        let (stop, running) = match self.running.get() {
            Some(running) => running,
            none => {
                let run = self.place.start(py, |runner| {
                    self.plan.with_span(self.rest)?.run(runner, |_: &Batch| ())
                })?;
                none.insert((run.stopper(), Mutex::new(Box::new(run.into_matches()))))
            }
        };
        let running = running.get_mut().unwrap_or_else(PoisonError::into_inner);
        let Some(found) = self.place.wait(py, stop, || running.next().transpose())? else {
            return Ok(None);
        };
        self.rest.start = found.next_start;
        let owed = self
            .rest
            .count
            .map(|count| count - found.indexes.len() as u64);
        self.rest.count = owed.min(Some(u64::MAX - found.next_start));
        Ok(Some((
            found.indexes.into_pyarray(py),
            found.codes.into_pyarray(py),
        )))
    }
}

impl Search {
    pub fn new(plan: Plan, place: Place) -> Self {
        Self {
            rest: plan.outlook().rest(),
            plan,
            place,
            running: PerProcess::none(),
        }
    }
}
