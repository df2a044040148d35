//! The inner loops of the permutation tests, for `yates._stats`.

mod arrangements;
mod enumeration;
mod interval;
mod placements;
mod refit;
mod robust_t;
mod step_down;
mod terms;

use std::fmt::Write;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// Each value as it was most likely written: 0.1, and not 0.10000000149. numpy's way there, through text,
/// takes ten times as long.
#[pyfunction]
fn shortest_decimals<'py>(
    py: Python<'py>,
    values: PyReadonlyArray1<f32>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let mut text = String::new();
    let widened = values.as_slice()?.iter().map(|value| {
        text.clear();
        write!(text, "{value:e}").expect("a string has room");
        text.parse().expect("Rust reads the floats that it writes")
    });
    Ok(PyArray1::from_iter(py, widened))
}

#[pyfunction]
fn memory_limit() -> Option<u64> {
    yates::memory_limit()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(interval::greatest_t, module)?)?;
    module.add_function(wrap_pyfunction!(memory_limit, module)?)?;
    module.add_function(wrap_pyfunction!(robust_t::robust_t, module)?)?;
    module.add_function(wrap_pyfunction!(shortest_decimals, module)?)?;
    module.add_function(wrap_pyfunction!(step_down::count_reached, module)?)?;
    module.add("RIDGE", refit::RIDGE)?;
    module.add_class::<arrangements::Arrangements>()
}
