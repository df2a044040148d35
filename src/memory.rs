//! Buffers whose size a request decides. Asking for too much is an error, where `vec!` would abort.

use crate::Error;

/// `len` zeros. A large buffer takes up no memory until it is written.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>, Error> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| lacking::<T>(len))
}

/// The error for `len` items that don't fit.
pub(crate) fn lacking<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: (len as u64).saturating_mul(size_of::<T>() as u64) }
}
