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
use std::ops::Deref;

use numpy::{Element, PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;

/// A copy of an array of any shape and dtype, line by line. Dask hands a worker arrays that lie anywhere in a
/// message, which Rust may not read in place.
struct Values<T>(Vec<T>);

impl<T: Element + Copy> FromPyObject<'_, '_> for Values<T> {
    type Error = PyErr;

    fn extract(array: Borrowed<PyAny>) -> PyResult<Self> {
        let aligned = array.call_method1("astype", (T::get_dtype(array.py()), "C"))?;
        Ok(Self(
            aligned
                .extract::<PyReadonlyArrayDyn<T>>()?
                .as_slice()?
                .into(),
        ))
    }
}

impl<T> Deref for Values<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Each value as it was most likely written: 0.1, and not 0.10000000149. numpy's way there, through text,
/// takes six times as long.
#[pyfunction]
fn shortest_decimals(py: Python, values: Values<f32>) -> Bound<PyArray1<f64>> {
    let mut text = String::new();
    let widened = values.iter().map(|value| {
        text.clear();
        write!(text, "{value:e}").expect("a string has room");
        text.parse().expect("Rust reads the floats that it writes")
    });
    PyArray1::from_iter(py, widened)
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
