//! One call of a server, whose rows fill one array after another.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use yates::request::{Batch, Plan, Run, Span};
use yates::{Error, Item};

use crate::per_process::PerProcess;
use crate::place::Place;
use crate::server::Server;

#[pyclass(frozen)]
pub struct RowStream {
    place: Place,
    /// The index before which the call ends.
    end: u64,
    /// A fill takes the call out and puts it back. So the lock is held only with the GIL, and after an error, a fork
    /// or another thread's fill, there is simply a new call.
    kept: Mutex<PerProcess<OpenCall>>,
}

struct OpenCall {
    run: Run<()>,
    next_index: u64,
    /// The values of the run's batch that have been handed out.
    used: usize,
}

#[pymethods]
impl RowStream {
    #[new]
    fn new(server: Server, end: u64) -> Self {
        Self {
            place: Place::Server(server),
            end,
            kept: Mutex::new(PerProcess::none()),
        }
    }
}

impl RowStream {
    pub fn fill<T: Item>(
        &self,
        py: Python,
        plan: &Plan,
        start: u64,
        out: &mut [T],
    ) -> PyResult<()> {
        let next_index = start + (out.len() / plan.row_len()) as u64;
        let mut call = match self.replace(None) {
            Some(call) if call.next_index == start => call,
            _ => self.open(py, plan, start)?,
        };
        let (rest, is_last) = (call.copy_into(out), next_index == self.end);
        if !rest.is_empty() || is_last {
            self.place
                .wait(py, &call.run.stopper(), || call.receive(rest, is_last))?;
        }
        call.next_index = next_index;
        self.replace((!is_last).then_some(call));
        Ok(())
    }

    fn open(&self, py: Python, plan: &Plan, start: u64) -> PyResult<OpenCall> {
        let span = Span::new(start, Some(self.end - start), None);
        let run = self.place.start(py, |runner| {
            plan.with_span(span)?.run(runner, |_: &Batch| ())
        })?;
        Ok(OpenCall {
            run,
            next_index: start,
            used: 0,
        })
    }

    fn replace(&self, call: Option<OpenCall>) -> Option<OpenCall> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(kept.get(), call)
    }
}

impl OpenCall {
    /// Copies what is left of the last message, and returns the part of `out` that is still empty.
    fn copy_into<'a, T: Item>(&mut self, out: &'a mut [T]) -> &'a mut [T] {
        let batch = self.run.batch();
        let left = batch.bytes().len() / batch.item_bytes() - self.used;
        let (part, rest) = out.split_at_mut(out.len().min(left));
        batch.copy_values(self.used, part);
        self.used += part.len();
        rest
    }

    /// After the last rows it reads on, so that the server counts the call as OK.
    fn receive<T: Item>(&mut self, mut out: &mut [T], is_last: bool) -> Result<(), Error> {
        while (!out.is_empty() || is_last) && self.run.next().transpose()?.is_some() {
            self.used = 0;
            out = self.copy_into(out);
        }
        // A run gives all of its rows or an error.
        assert!(out.is_empty(), "the rows were asked for");
        Ok(())
    }
}
