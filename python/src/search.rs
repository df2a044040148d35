//! A running search, as a Python iterator.

use std::sync::{Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use yates::request::{Plan, Span};
use yates::{Error, Matches};

use crate::error::to_python;
use crate::pool::pool;

type IndexesAndCodes<'py> = (Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<u8>>);

#[pyclass(frozen)]
pub struct Search {
    cursor: Mutex<Cursor>,
    threads: Option<usize>,
}

struct Cursor {
    plan: Plan,
    /// What has not been handed out yet.
    rest: Span,
    running: Option<Box<dyn Iterator<Item = Result<Matches, Error>> + Send>>,
    /// The process whose threads work for it.
    process: u32,
}

impl Search {
    pub fn new(plan: Plan, threads: Option<usize>) -> Self {
        let rest = plan.outlook().rest();
        let cursor = Cursor {
            plan,
            rest,
            running: None,
            process: std::process::id(),
        };
        Self {
            cursor: Mutex::new(cursor),
            threads,
        }
    }
}

#[pymethods]
impl Search {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    /// Each item is brief, so Python answers Ctrl-C between them.
    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<IndexesAndCodes<'py>>> {
        let pool = pool(py, self.threads)?;
        let found = py.detach(|| {
            let cursor = &mut *self.cursor.lock().unwrap_or_else(PoisonError::into_inner);
            pool.install(|| cursor.advance())
        });
        let found = found.map_err(to_python)?;
        Ok(found.map(|found| (found.indexes.into_pyarray(py), found.codes.into_pyarray(py))))
    }
}

impl Cursor {
    fn advance(&mut self) -> Result<Option<Matches>, Error> {
        self.leave_inherited_run();
        let running = match &mut self.running {
            Some(running) => running,
            none => none.insert(Box::new(self.plan.with_span(self.rest)?.matches()?)),
        };
        let found = running.next().transpose()?;
        if let Some(found) = &found {
            self.rest.start = found.next_start;
            self.rest.count = self
                .rest
                .count
                .map(|count| (count - found.indexes.len() as u64).min(u64::MAX - found.next_start));
        }
        Ok(found)
    }

    /// A forked child inherits a run, but not the threads that are making its batches and may hold its locks.
    fn leave_inherited_run(&mut self) {
        if self.process != std::process::id() {
            self.process = std::process::id();
            std::mem::forget(self.running.take());
        }
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        self.leave_inherited_run();
    }
}
