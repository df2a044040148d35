//! A linear test's t from its sums, in one pass over them. numpy's ten passes take a third as long as the
//! matrix products that give the sums.

use numpy::{PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2};
use pyo3::prelude::*;

use super::Values;

/// Fills `out`, which is resamples × columns, as are `squares` and the sums of each weight. For each column,
/// `errors` has the signal that counts as 0, and the share of `squares` that counts as no variance.
#[pyfunction]
pub(super) fn robust_t(
    py: Python,
    sums: PyReadonlyArray3<f64>,
    squares: PyReadonlyArray2<f64>,
    errors: Values<f64>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (sums, squares, out) = (sums.as_slice()?, squares.as_slice()?, out.as_slice_mut()?);
    let errors: &[[f64; 2]] = errors.as_chunks().0;
    let (coefficients, others) = sums.split_at(sums.len() / 2);
    py.detach(|| {
        // It holds the variance at first.
        out.copy_from_slice(squares);
        for (one, other) in coefficients.chunks(out.len()).zip(others.chunks(out.len())) {
            for (variance, (one, other)) in out.iter_mut().zip(one.iter().zip(other)) {
                *variance -= one * other;
            }
        }
        let signals = coefficients[coefficients.len() - out.len()..].chunks(errors.len());
        let lines = signals.zip(squares.chunks(errors.len()));
        for (out, (signals, squares)) in out.chunks_mut(errors.len()).zip(lines) {
            for (at, &errors) in errors.iter().enumerate() {
                out[at] = t(signals[at], out[at], squares[at], errors);
            }
        }
    });
    Ok(())
}

#[inline(always)]
pub fn t(signal: f64, variance: f64, squares: f64, [no_signal, no_variance]: [f64; 2]) -> f64 {
    let has_variance = variance > no_variance * squares;
    let t = signal / if has_variance { variance } else { 0.0 }.sqrt();
    if signal.abs() <= no_signal { 0.0 } else { t }
}
