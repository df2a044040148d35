//! A compiled tally, for Python.

use pyo3::prelude::*;
use yates::internal::{Span, run_tally};

use crate::pool::interruptibly;

/// Tried, matched, each average's sum and sum of squares, and each frequency's expressions and cells.
type Sums = (u64, u64, Vec<(i128, u128)>, Vec<(Vec<String>, Vec<(Vec<i32>, u64)>)>);

#[pyclass(frozen)]
pub struct Counter(pub yates::Counter);

#[pymethods]
impl Counter {
    #[getter]
    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn run(
        &self,
        py: Python,
        start: u64,
        count: Option<u64>,
        end: Option<u64>,
        threads: Option<usize>,
    ) -> PyResult<Sums> {
        let tally = interruptibly(py, threads, |stop| run_tally(&self.0, Span { start, count, end }, stop))?;
        let sums = tally.averages.iter().map(|average| (average.sum, average.sum_of_squares));
        let cells = tally
            .frequencies
            .into_iter()
            .map(|frequency| (frequency.expressions, Vec::from_iter(frequency.cells)));
        Ok((tally.tried, tally.matched, sums.collect(), cells.collect()))
    }
}

/// The mean and its standard error, to the same last digit as in every other front end.
#[pyfunction]
pub fn moments(count: u64, sum: i128, sum_of_squares: u128) -> (Option<f64>, Option<f64>) {
    let mut average = yates::Average::default();
    (average.count, average.sum, average.sum_of_squares) = (count, sum, sum_of_squares);
    (average.mean(), average.standard_error())
}
