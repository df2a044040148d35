//! Buffers whose size the user decides.

use yates::Error;

/// An empty vector with room for `len` items, or an error where `Vec` would abort.
pub(crate) fn with_room<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    items
        .try_reserve_exact(len)
        .map_err(|_| lacking::<T>(len))?;
    Ok(items)
}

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

/// Like `with_room`, but full of zeros that take no time to write.
pub(crate) fn zeros(len: usize) -> Result<Vec<u32>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| lacking::<u32>(len))
}

fn lacking<T>(len: usize) -> Error {
    Error::out_of_memory(len as u64 * size_of::<T>() as u64)
}
