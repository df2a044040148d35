//! A linear test's t from its sums, in one pass over them. It equals `ratio` of `RobustT.parts` in
//! `_linear/_formulas.py`, whose ten passes take a third as long as the matrix products.

use numpy::{
    PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Fills `out`, which is resamples × columns, as are the sums of each weight. A signal up to its column's
/// `signal_errors` is 0, and so is a variance up to its `variance_errors` times the sum of squares.
#[pyfunction]
pub fn robust_t(
    py: Python,
    sums: PyReadonlyArray3<f64>,
    square_sums: PyReadonlyArray2<f64>,
    signal_errors: PyReadonlyArray1<f64>,
    variance_errors: PyReadonlyArray1<f64>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let coefficients = sums.shape()[0] / 2;
    let [resamples, columns] = out.as_array().dim().into();
    let sums = sums.as_slice()?;
    let square_sums = square_sums.as_slice()?;
    let signal_errors = &signal_errors.as_slice()?[..columns];
    let variance_errors = &variance_errors.as_slice()?[..columns];
    let mut out = out.as_array_mut();
    py.detach(|| {
        for (resample, out) in out.rows_mut().into_iter().enumerate() {
            let out = out
                .into_slice()
                .ok_or_else(|| PyValueError::new_err("out has gaps in its rows"))?;
            let out = &mut out[..columns];
            let sums_of =
                |weight: usize| &sums[(weight * resamples + resample) * columns..][..columns];
            let squares = &square_sums[resample * columns..][..columns];

            // It holds the variance at first.
            out.copy_from_slice(squares);
            for weight in 0..coefficients {
                let pairs = sums_of(weight).iter().zip(sums_of(coefficients + weight));
                for (variance, (one, other)) in out.iter_mut().zip(pairs) {
                    *variance -= one * other;
                }
            }
            let signals = sums_of(coefficients - 1);
            for column in 0..columns {
                let has_variance = out[column] > variance_errors[column] * squares[column];
                let variance = if has_variance { out[column] } else { 0.0 };
                let t = signals[column] / variance.sqrt();
                out[column] = if signals[column].abs() > signal_errors[column] {
                    t
                } else {
                    0.0
                };
            }
        }
        Ok(())
    })
}
