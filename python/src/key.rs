//! A key that doesn't print itself.

use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::error::to_python;

/// The secret of stream format 2. Get one from ``new_key()``, or from its text with ``Key(text)``.
///
/// It doesn't print itself, but a pickle holds it.
#[pyclass(frozen, module = "yates")]
pub struct Key(pub yates::Key);

#[pymethods]
impl Key {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(to_python)
    }

    /// The SHA-256 of the key, as 64 hexadecimal digits. It gives nothing away, and is for publishing.
    #[getter]
    fn commitment(&self) -> &str {
        self.0.commitment()
    }

    /// The key as text. Whoever has that can make all of its rows.
    fn reveal(&self) -> String {
        self.0.reveal()
    }

    fn __repr__(&self) -> String {
        format!("<Key with commitment {}>", self.commitment())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.reveal(),))
    }
}

/// A new key from the operating system, for secret rows.
#[pyfunction]
pub fn new_key() -> PyResult<Key> {
    yates::Key::draw().map(Key).map_err(to_python)
}
