//! The engine for the `yates` Python package, which checks the arguments' types before they get here.

mod pool;
mod search;

use numpy::{Element, PyArray2, PyArrayMethods};
use pyo3::exceptions::{PyLookupError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

fn to_python(error: yates::Error) -> PyErr {
    match error {
        yates::Error::Invalid { message, .. } => PyValueError::new_err(message),
        yates::Error::NoMatch { .. } => PyLookupError::new_err(error.to_string()),
        yates::Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

enum Source {
    Permutations(yates::Permutations),
    Deals(yates::Deals, Option<yates::Search>),
}

/// A validated request.
#[pyclass(frozen)]
struct Engine {
    source: Source,
    #[pyo3(get)]
    row_len: usize,
    /// The name and size of each hand; empty for permutations.
    #[pyo3(get)]
    hands: Vec<(String, usize)>,
}

// Python aligns its objects to 16 bytes at most.
const _: () = assert!(align_of::<Engine>() <= 16);

#[pymethods]
impl Engine {
    #[staticmethod]
    fn permutations(
        size: u32,
        seed: u64,
        stream: u64,
        take: Option<u32>,
        first: u32,
        strata: Option<Vec<u32>>,
    ) -> PyResult<Self> {
        let builder = yates::Permutations::builder(size).seed(seed).stream(stream).take(take).first(first);
        let rows = strata
            .into_iter()
            .fold(builder, |builder, labels| builder.strata(labels))
            .build()
            .map_err(to_python)?;
        Ok(Self { row_len: rows.row_len(), hands: Vec::new(), source: Source::Permutations(rows) })
    }

    #[staticmethod]
    #[allow(clippy::too_many_arguments, reason = "these are the request's fields")]
    fn deals(
        game: String,
        seed: u64,
        stream: u64,
        players: Option<u32>,
        hands: Vec<(String, u32)>,
        cards: String,
        decks: Option<u32>,
        jokers: u32,
        give: Vec<(String, String)>,
        dead: String,
        condition: &str,
    ) -> PyResult<Self> {
        let builder = yates::Deals::builder(game).seed(seed).stream(stream).players(players);
        let builder = builder.cards(cards).decks(decks).jokers(jokers).dead(dead);
        let builder = hands.into_iter().fold(builder, |builder, (name, size)| builder.hand(name, size));
        let builder = give.into_iter().fold(builder, |builder, (name, cards)| builder.give(name, cards));
        let deals = builder.build().map_err(to_python)?;
        let search =
            (!condition.is_empty()).then(|| deals.search(condition)).transpose().map_err(to_python)?;
        let hands = deals.hands().iter().map(|hand| (hand.name().into(), hand.places().len())).collect();
        Ok(Self { row_len: deals.row_len(), hands, source: Source::Deals(deals, search) })
    }

    #[getter]
    fn warnings(&self) -> &[String] {
        match &self.source {
            Source::Permutations(permutations) => permutations.warnings(),
            Source::Deals(deals, None) => deals.warnings(),
            Source::Deals(_, Some(search)) => search.warnings(),
        }
    }

    fn search(
        &self,
        start: u64,
        count: Option<u64>,
        end: Option<u64>,
        threads: Option<usize>,
    ) -> PyResult<search::Search> {
        let Source::Deals(_, Some(search)) = &self.source else {
            return Err(PyTypeError::new_err("there is no condition"));
        };
        let batches = search.matches(start, count, end).map_err(to_python)?;
        Ok(search::Search { batches: std::sync::Mutex::new(Box::new(batches)), threads })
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
        Err(PyTypeError::new_err("out must be a two-dimensional array of integers"))
    }
}

impl Engine {
    fn fill_array<T: Element + yates::Item>(
        &self,
        start: u64,
        out: &Bound<PyArray2<T>>,
        threads: Option<usize>,
    ) -> PyResult<()> {
        let mut array = out.try_readwrite()?;
        let values = array.as_slice_mut()?;
        pool::interruptibly(out.py(), threads, |stop| match &self.source {
            Source::Permutations(permutations) => permutations.fill_until(start, values, stop),
            Source::Deals(deals, _) => deals.fill_until(start, values, stop),
        })
    }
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
    module.add_class::<Engine>()
}
