//! Running the engine without the GIL, on threads that belong to this process.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Slices grow until one takes this long. Ctrl-C is answered between them.
const SLICE_TIME: Duration = Duration::from_millis(30);
/// The items, taken or not, that each thread shuffles in the first slice.
const FIRST_SLICE_ITEMS: usize = 1 << 18;

/// A forked child inherits pools but not their threads, so pools are kept by process id. They are never
/// dropped, since that would signal threads that may not exist. The GIL keeps a fork from finding the
/// lock held.
pub fn pool(_gil: Python, threads: Option<usize>) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let key @ (_, threads) = (std::process::id(), threads.unwrap_or(0));
    if let Some(pool) = pools.get(&key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool =
        pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start {threads} threads: {error}")))?;
    Ok(pools.entry(key).or_insert(Box::leak(Box::new(pool))))
}

/// Calls `work` on the pool for consecutive slices of `0..rows`. Each row shuffles `size` items.
pub fn in_slices(
    py: Python,
    threads: Option<usize>,
    rows: u64,
    size: usize,
    mut work: impl FnMut(Range<u64>) -> Result<(), yates::Error> + Send,
) -> PyResult<()> {
    let pool = pool(py, threads)?;
    let (mut from, mut step) =
        (0, ((FIRST_SLICE_ITEMS / size).next_power_of_two() * pool.current_num_threads()) as u64);
    while from < rows {
        let (began, slice) = (Instant::now(), from..rows.min(from + step));
        from = slice.end;
        py.detach(|| pool.install(|| work(slice))).map_err(crate::to_python)?;
        py.check_signals()?;
        if began.elapsed() < SLICE_TIME {
            step *= 2;
        }
    }
    Ok(())
}
