//! The inner loop of max-T. numpy takes four times as long over its running maximum.

use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::Values;

/// For each column in `order`, how many rows of `values` reach its threshold in that column or in one
/// before it, perhaps `by_size`. NaN reaches nothing.
#[pyfunction]
pub(super) fn count_reached<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f64>,
    order: Values<usize>,
    thresholds: Values<f64>,
    by_size: bool,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let columns = values.shape()[1];
    let values = values.as_slice()?;
    let mut counts = vec![0; order.len()];
    py.detach(|| {
        for row in values.chunks_exact(columns) {
            let mut largest = f64::NAN;
            for ((&column, &threshold), count) in order.iter().zip(&*thresholds).zip(&mut counts) {
                let value = if by_size {
                    row[column].abs()
                } else {
                    row[column]
                };
                // A new maximum is rare, so this branch is cheaper than `max`.
                if value > largest || largest.is_nan() {
                    largest = value;
                }
                *count += i64::from(largest >= threshold);
            }
        }
    });
    Ok(PyArray1::from_vec(py, counts))
}
