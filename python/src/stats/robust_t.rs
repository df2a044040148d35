//! A linear test's t from its sums, in one pass over them. numpy's ten passes take a third as long as the
//! matrix products that give the sums.

use numpy::{PyReadonlyArrayDyn, PyReadwriteArray2};
use pyo3::prelude::*;

use super::Values;

/// Fills `out`, which is resamples × columns, as are `squares` and the sums of each weight. The variance is
/// `squares` less `factor` times the products of `coefficients` and `others`. For each column, `errors` has
/// the signal that counts as 0, and the share of `squares` that counts as no variance.
#[pyfunction]
pub(super) fn robust_t(
    py: Python,
    sums: [PyReadonlyArrayDyn<f64>; 3],
    factor: f64,
    errors: Values<f64>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let [coefficients, others, squares] = [
        sums[0].as_slice()?,
        sums[1].as_slice()?,
        sums[2].as_slice()?,
    ];
    let errors: &[[f64; 2]] = errors.as_chunks().0;
    let out = out.as_slice_mut()?;
    py.detach(|| {
        // It holds the variance at first.
        out.copy_from_slice(squares);
        for (one, other) in coefficients.chunks(out.len()).zip(others.chunks(out.len())) {
            for (variance, (one, other)) in out.iter_mut().zip(one.iter().zip(other)) {
                *variance -= factor * one * other;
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
