//! A plan, for Python.

use numpy::{Element, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use yates::request::{Batch, Plan, Request, Span, Stop, Subject, TallySpec};

use crate::batch_maker::BatchMaker;
use crate::error::to_python;
use crate::fields::Fields;
use crate::key::Key;
use crate::place::{Place, interruptibly};
use crate::row_stream::RowStream;
use crate::search::Search;
use crate::tally::PlainTally;

#[pyclass(frozen)]
pub struct Engine(pub Plan);

#[derive(FromPyObject)]
enum RowSource<'py> {
    /// At most so many.
    Threads(Option<usize>),
    Stream(Bound<'py, RowStream>),
    ThisThread(Bound<'py, BatchMaker>),
}

// Python aligns its objects to 16 bytes at most.
const _: () = assert!(align_of::<Engine>() <= 16);

#[pymethods]
impl Engine {
    #[staticmethod]
    fn permutations(py: Python, fields: Fields) -> PyResult<Self> {
        Self::new(py, fields.permutations()?)
    }

    #[staticmethod]
    fn deals(py: Python, fields: Fields) -> PyResult<Self> {
        Self::new(py, fields.deals()?)
    }

    /// The engine for a tally of these deals.
    fn tallying(
        &self,
        py: Python,
        averages: Vec<String>,
        frequencies: Vec<Vec<String>>,
    ) -> PyResult<Self> {
        let Subject::Deals(deals) = self.0.subject() else {
            return Err(PyTypeError::new_err("only deals can be tallied"));
        };
        let mut spec = TallySpec::new(deals.clone());
        spec.averages = averages;
        spec.frequencies = frequencies;
        py.detach(|| self.0.with_subject(spec))
            .map(Self)
            .map_err(to_python)
    }

    /// The same engine for the indexes that `search` or `tally` are to cover.
    fn over(&self, start: u64, count: Option<u64>, end: Option<u64>) -> PyResult<Self> {
        let plan = self.0.with_span(Span::new(start, count, end));
        plan.map(Self).map_err(to_python)
    }

    #[getter]
    fn seed(&self) -> Option<u64> {
        self.0.origin().seed()
    }

    #[getter]
    fn key(&self) -> Option<Key> {
        self.0.origin().key().cloned().map(Key)
    }

    #[getter]
    fn row_len(&self) -> usize {
        self.0.row_len()
    }

    /// The name and size of each hand; empty for permutations.
    #[getter]
    fn hands(&self) -> Vec<(&str, usize)> {
        let hands = self.0.hands().iter();
        Vec::from_iter(hands.map(|hand| (hand.name(), hand.places().len())))
    }

    /// By code.
    #[getter]
    fn card_names(&self) -> Vec<&str> {
        self.0.card_names()
    }

    #[getter]
    fn is_search(&self) -> bool {
        self.0.outlook().is_search()
    }

    #[getter]
    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    #[getter]
    fn max_value(&self) -> u32 {
        self.0.max_value()
    }

    /// An error if its key would travel in the clear. Nothing is sent.
    fn require_private(&self, py: Python, place: Place) -> PyResult<()> {
        place
            .start(py, |runner| self.0.run(runner, |_: &Batch| ()))
            .map(drop)
    }

    fn search(&self, place: Place) -> Search {
        Search::new(self.0.clone(), place)
    }

    fn tally(&self, py: Python, place: Place) -> PyResult<PlainTally> {
        let run = place.start(py, |runner| self.0.tally(runner))?;
        place
            .wait(py, &run.stopper(), || run.total())
            .map(PlainTally)
    }

    /// Writes the rows from `start` on straight into `out`.
    fn fill(&self, start: u64, out: &Bound<PyAny>, source: RowSource) -> PyResult<()> {
        macro_rules! try_types {
            ($($item:ty)*) => {$(
                if let Ok(out) = out.cast::<PyArray2<$item>>() {
                    return self.fill_array(start, out, source);
                }
            )*};
        }
        try_types!(i64 u8 i32 u16 u32 i16 i8 u64);
        Err(PyTypeError::new_err(
            "out must be a two-dimensional array of integers",
        ))
    }
}

impl Engine {
    fn new(py: Python, request: Request) -> PyResult<Self> {
        py.detach(|| request.validate())
            .map(Self)
            .map_err(to_python)
    }

    fn fill_array<T: Element + yates::Item>(
        &self,
        start: u64,
        out: &Bound<PyArray2<T>>,
        source: RowSource,
    ) -> PyResult<()> {
        let (py, plan) = (out.py(), &self.0);
        let mut array = out.try_readwrite()?;
        let values = array.as_slice_mut()?;
        let rows = (values.len() / plan.row_len()) as u64;
        match source {
            RowSource::Stream(stream) => stream.get().fill(py, plan, start, values),
            RowSource::ThisThread(maker) => {
                let stop = &maker.get().stop;
                py.detach(|| plan.fill_on_this_thread(start, values, stop))
                    .map_err(to_python)
            }
            // Waking a worker would take longer than making a few rows.
            _ if plan.fills_at_once(start..start.saturating_add(rows)) => py
                .detach(|| plan.fill(start, values, &Stop::default()))
                .map_err(to_python),
            RowSource::Threads(threads) => {
                interruptibly(py, threads, |stop| plan.fill(start, values, stop))
            }
        }
    }
}
