//! Running the engine without the GIL, on threads that belong to this process.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use yates::request::{Stop, thread_count};

use crate::error::to_python;

/// How often a long call looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The pools that are kept for later calls. Any other ends with the last call that uses it.
#[derive(Default)]
struct Kept {
    process: u32,
    default: Option<Arc<ThreadPool>>,
    last_asked_for: Option<(usize, Arc<ThreadPool>)>,
}

/// The GIL keeps a fork from finding the lock held.
pub fn pool(_gil: Python, threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    static KEPT: Mutex<Kept> = Mutex::new(Kept {
        process: 0,
        default: None,
        last_asked_for: None,
    });
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if kept.process != process {
        // A forked child inherits pools but not their threads, which a drop would try to signal.
        std::mem::forget(std::mem::replace(
            &mut *kept,
            Kept {
                process,
                ..Default::default()
            },
        ));
    }
    match (threads, &kept.default, &kept.last_asked_for) {
        (None, Some(pool), _) => Ok(Arc::clone(pool)),
        (Some(threads), _, Some((asked, pool))) if threads == *asked => Ok(Arc::clone(pool)),
        (None, ..) => Ok(Arc::clone(kept.default.insert(start_pool(None)?))),
        (Some(asked), ..) => Ok(Arc::clone(
            &kept.last_asked_for.insert((asked, start_pool(threads)?)).1,
        )),
    }
}

fn start_pool(threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(thread_count(threads).map_err(to_python)?)
        .build();
    pool.map(Arc::new)
        .map_err(|error| PyRuntimeError::new_err(format!("cannot start the threads: {error}")))
}

/// Runs `work` on the pool, and raises its stop if a signal handler raises an exception.
pub fn interruptibly<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&Stop) -> Result<T, yates::Error> + Send,
) -> PyResult<T> {
    let pool = pool(py, threads)?;
    let stop = &Stop::default();
    py.detach(|| {
        let (sender, outcome) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(stop))));
            loop {
                match outcome.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(result) => return result.map_err(to_python),
                    // The scope passes the worker's panic on.
                    Err(mpsc::RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("a worker panicked"));
                    }
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.raise())?;
                    }
                }
            }
        })
    })
}
