//! The library's errors as Python's exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{
    PyConnectionError, PyLookupError, PyMemoryError, PyPermissionError, PyRuntimeError,
    PyValueError,
};
use yates::Error;

pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Invalid { .. } => PyValueError::new_err(message),
        Error::NoMatch { .. } => PyLookupError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::Unreachable(_) => PyConnectionError::new_err(message),
        Error::Unauthenticated(_) => PyPermissionError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
