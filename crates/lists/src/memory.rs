//! Buffers whose size the user decides.

use yates_core::Error;

/// Like `Vec::push`, with an error where that would abort. It grows by an eighth, since room counts under
/// `ulimit -v` too.
#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Error> {
    if items.len() == items.capacity() {
        let more = items.len() / 8 + 1024;
        items
            .try_reserve_exact(more)
            .map_err(|_| lacking::<T>(more))?;
    }
    items.push(item);
    Ok(())
}

/// Zeros that take no time to write, or an error where `vec!` would abort.
pub(crate) fn zeros(len: usize) -> Result<Vec<u32>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| lacking::<u32>(len))
}

fn lacking<T>(len: usize) -> Error {
    Error::out_of_memory(len as u64 * size_of::<T>() as u64)
}
