//! A validated request, for Python.

use numpy::{Element, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use yates::internal::{Chance, DealSpec, PermuteSpec, Table, require_dtype};

use crate::key::Key;
use crate::{pool, search, tally, to_python};

#[pyclass(frozen)]
pub struct Engine {
    pub table: Table,
    search: Option<yates::Search>,
}

// Python aligns its objects to 16 bytes at most.
const _: () = assert!(align_of::<Engine>() <= 16);

/// A request's fields by their names in the proto file.
struct Fields<'a, 'py>(&'a Bound<'py, PyAny>);

impl<'py> Fields<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.0.get_item(name)?.extract().map_err(Into::into)
    }

    fn chance(&self) -> PyResult<Chance> {
        let mut chance =
            Chance { seed: self.get("seed")?, stream: self.get("stream")?, ..Default::default() };
        if self.0.contains("salt")? {
            chance.salt = self.get("salt")?;
        }
        if self.0.contains("key")? {
            (chance.secure, chance.key) =
                (true, Some(self.0.get_item("key")?.cast::<Key>()?.get().0.clone()));
        }
        Ok(chance)
    }
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn permutations(fields: &Bound<PyAny>) -> PyResult<Self> {
        let (py, fields) = (fields.py(), Fields(fields));
        let spec = PermuteSpec {
            size: fields.get("size")?,
            take: fields.get("take")?,
            first: fields.get("first")?,
            strata: fields.get("strata")?,
            chance: fields.chance()?,
        };
        let permutations = py.detach(|| spec.validate()).map_err(to_python)?;
        Ok(Self { table: Table::Permutations(permutations), search: None })
    }

    #[staticmethod]
    fn deals(fields: &Bound<PyAny>) -> PyResult<Self> {
        let fields = Fields(fields);
        let spec = DealSpec {
            game: fields.get("game")?,
            players: fields.get("players")?,
            hands: fields.get("hands")?,
            cards: fields.get("cards")?,
            decks: fields.get("decks")?,
            jokers: fields.get("jokers")?,
            give: fields.get("give")?,
            dead: fields.get("dead")?,
            chance: fields.chance()?,
        };
        let deals = spec.validate().map_err(to_python)?;
        let search = match &*fields.get::<String>("condition")? {
            "" => None,
            condition => Some(deals.search(condition).map_err(to_python)?),
        };
        Ok(Self { table: Table::Deals(deals), search })
    }

    #[getter]
    fn seed(&self) -> Option<u64> {
        self.table.seed()
    }

    #[getter]
    fn row_len(&self) -> usize {
        self.table.row_len()
    }

    #[getter]
    fn max_value(&self) -> u32 {
        self.table.max_value()
    }

    /// The name and size of each hand; empty for permutations.
    #[getter]
    fn hands(&self) -> Vec<(&str, usize)> {
        let Table::Deals(deals) = &self.table else { return Vec::new() };
        deals.hands().iter().map(|hand| (hand.name(), hand.places().len())).collect()
    }

    #[getter]
    fn warnings(&self) -> &[String] {
        self.search.as_ref().map_or(self.table.warnings(), yates::Search::warnings)
    }

    fn require_dtype(&self, name: &str, limit: u64) -> PyResult<()> {
        require_dtype(name, limit, self.table.max_value()).map_err(to_python)
    }

    fn search(
        &self,
        start: u64,
        count: Option<u64>,
        end: Option<u64>,
        threads: Option<usize>,
    ) -> PyResult<search::Search> {
        let search = self.search.as_ref().ok_or_else(|| PyTypeError::new_err("there is no condition"))?;
        let batches = search.matches(start, count, end).map_err(to_python)?;
        Ok(search::Search { batches: std::sync::Mutex::new(Box::new(batches)), threads })
    }

    fn counter(&self, averages: Vec<String>, frequencies: Vec<Vec<String>>) -> PyResult<tally::Counter> {
        let Table::Deals(deals) = &self.table else {
            return Err(PyTypeError::new_err("only deals can be tallied"));
        };
        let builder = self.search.as_ref().map_or_else(|| deals.tally(), yates::Search::tally);
        let builder = averages.into_iter().fold(builder, |builder, expression| builder.average(expression));
        let builder =
            frequencies.into_iter().fold(builder, |builder, expressions| builder.frequency(expressions));
        builder.build().map(tally::Counter).map_err(to_python)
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
        // Waking a worker would take longer than making a few rows.
        if self.table.is_brief(start, (values.len() / self.table.row_len()) as u64) {
            return out.py().detach(|| self.table.fill(start, values, Default::default())).map_err(to_python);
        }
        pool::interruptibly(out.py(), threads, |stop| self.table.fill(start, values, stop))
    }
}
