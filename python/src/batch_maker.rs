//! Batches for `map`, each made by the thread that asks for it.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use yates::Error;
use yates::request::{Batch, Runner, Span, Stop};

use crate::engine::Engine;
use crate::error::to_python;
use crate::search::IndexesAndCodes;

/// All threads of one `map` share it. For rows without a search, it is a source for `Engine.fill`.
#[pyclass(frozen)]
pub struct BatchMaker {
    pub stop: Stop,
    this_thread: Runner,
}

#[pymethods]
impl BatchMaker {
    #[new]
    fn new() -> PyResult<Self> {
        Ok(Self {
            stop: Stop::default(),
            this_thread: Runner::threads(1).map_err(to_python)?,
        })
    }

    /// Makes every batch that is under way or yet to come fail.
    fn stop(&self) {
        self.stop.raise();
    }

    /// All matches from `start` to before `end`.
    fn search<'py>(
        &self,
        engine: &Bound<'py, Engine>,
        start: u64,
        end: u64,
    ) -> PyResult<IndexesAndCodes<'py>> {
        let (py, plan) = (engine.py(), &engine.get().0);
        let (mut indexes, mut codes) = (Vec::new(), Vec::new());
        let search = || {
            let plan = plan.with_span(Span::new(start, None, Some(end)))?;
            let mut run = plan.run(&self.this_thread, |_: &Batch| ())?;
            while run.next().transpose()?.is_some() {
                self.stop.check()?;
                indexes.extend(run.batch().rows().map(|deal| deal.index));
                codes.extend(run.batch().bytes());
            }
            Ok::<_, Error>(())
        };
        py.detach(search).map_err(to_python)?;
        Ok((indexes.into_pyarray(py), codes.into_pyarray(py)))
    }
}
