//! Running the engine without the GIL, on threads that belong to this process.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use yates::Stop;

/// How often a long call looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The pools that are kept for later calls. Any other ends with the last call that uses it.
#[derive(Default)]
struct Kept {
    process: u32,
    default: Option<Arc<ThreadPool>>,
    last_asked_for: Option<Arc<ThreadPool>>,
}

/// The GIL keeps a fork from finding the lock held.
pub fn pool(_gil: Python, threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    static KEPT: Mutex<Kept> = Mutex::new(Kept { process: 0, default: None, last_asked_for: None });
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if kept.process != process {
        // A forked child inherits pools but not their threads, which a drop would try to signal.
        std::mem::forget(std::mem::replace(&mut *kept, Kept { process, ..Default::default() }));
    }
    let slot = if threads.is_none() { &mut kept.default } else { &mut kept.last_asked_for };
    if let Some(pool) =
        slot.as_ref().filter(|pool| threads.is_none_or(|threads| threads == pool.current_num_threads()))
    {
        return Ok(Arc::clone(pool));
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start the threads: {error}")))?;
    Ok(Arc::clone(slot.insert(Arc::new(pool))))
}

/// Runs `work` on the pool, and raises its stop if a signal handler raises an exception.
pub fn interruptibly(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&Stop) -> Result<(), yates::Error> + Send,
) -> PyResult<()> {
    let (pool, stop) = (pool(py, threads)?, &Stop::default());
    py.detach(|| {
        let (sender, outcome) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(stop))));
            loop {
                match outcome.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(result) => return result.map_err(crate::to_python),
                    // The scope passes the worker's panic on.
                    Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.raise())?;
                    }
                }
            }
        })
    })
}
