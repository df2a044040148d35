//! A plan, for Python.

use numpy::{Element, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use yates::request::{Plan, Request, Runner, Span, Stop, Subject, TallySpec};

use crate::error::to_python;
use crate::fields::Fields;
use crate::key::Key;
use crate::pool::{interruptibly, pool};
use crate::resume::Remainder;
use crate::search::Search;
use crate::tally::PlainTally;

#[pyclass(frozen)]
pub struct Engine(pub Plan);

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
        let mut request = self.0.request();
        let Subject::Deals(deals) = request.subject else {
            return Err(PyTypeError::new_err("only deals can be tallied"));
        };
        let mut spec = TallySpec::new(deals);
        spec.averages = averages;
        spec.frequencies = frequencies;
        request.subject = spec.into();
        // Each run brings its own span.
        request.span.count = Some(0);
        Self::new(py, request)
    }

    /// The same engine for the indexes that `search`, `tally` or `remainder` are to cover.
    fn over(&self, start: u64, count: Option<u64>, end: Option<u64>) -> PyResult<Self> {
        self.0
            .with_span(Span::new(start, count, end))
            .map(Self)
            .map_err(to_python)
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
        self.0
            .hands()
            .iter()
            .map(|hand| (hand.name(), hand.places().len()))
            .collect()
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

    fn require_dtype(&self, name: &str, limit: u64) -> PyResult<()> {
        self.0.require_dtype(name, limit).map_err(to_python)
    }

    fn check_packed(
        &self,
        count: u32,
        row_length: u32,
        item_bytes: u32,
        data: &[u8],
    ) -> PyResult<()> {
        self.0
            .check_packed(count, row_length, item_bytes, data)
            .map_err(to_python)
    }

    fn remainder(&self) -> Remainder {
        Remainder(Box::new(yates::request::Remainder::of(&self.0)))
    }

    fn search(&self, threads: Option<usize>) -> Search {
        Search::new(self.0.clone(), threads)
    }

    /// The totals come a few times a second, and Python answers Ctrl-C between them.
    fn tally(&self, py: Python, threads: Option<usize>) -> PyResult<PlainTally> {
        let pool = pool(py, threads)?;
        let mut run = py
            .detach(|| pool.install(|| self.0.tally(&Runner::current_pool())))
            .map_err(to_python)?;
        let mut total = yates::Tally::default();
        while let Some(so_far) = py.detach(|| pool.install(|| run.next())) {
            total = so_far.map_err(to_python)?;
            py.check_signals()?;
        }
        Ok(PlainTally(total))
    }

    /// Writes the rows from `start` on straight into `out`.
    fn fill(&self, start: u64, out: &Bound<PyAny>, threads: Option<usize>) -> PyResult<()> {
        macro_rules! try_types {
            ($($item:ty)*) => {$(
                if let Ok(out) = out.cast::<PyArray2<$item>>() {
                    return self.fill_array(start, out, threads);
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
        threads: Option<usize>,
    ) -> PyResult<()> {
        let mut array = out.try_readwrite()?;
        let values = array.as_slice_mut()?;
        let rows = (values.len() / self.0.row_len()) as u64;
        // Waking a worker would take longer than making a few rows.
        if self.0.fills_at_once(start..start.saturating_add(rows)) {
            return out
                .py()
                .detach(|| self.0.fill(start, values, &Stop::default()))
                .map_err(to_python);
        }
        interruptibly(out.py(), threads, |stop| self.0.fill(start, values, stop))
    }
}
