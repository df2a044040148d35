//! Where the engine runs: on threads or a connection of this process, without the GIL, and open to Ctrl-C.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use yates::Error;
use yates::request::{Runner, Stop};

use crate::error::to_python;
use crate::per_process::PerProcess;
use crate::server::Server;

/// How often a long call looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

const KEPT_SERVERS: usize = 16;

#[derive(FromPyObject)]
pub enum Place {
    /// At most so many.
    Threads(Option<usize>),
    Server(Server),
}

/// What is kept for later calls. Any other pool or connection ends with the last call that uses it.
#[derive(Default)]
struct Kept {
    /// The default, and the last that was asked for.
    pools: [Option<(Option<usize>, Arc<ThreadPool>)>; 2],
    servers: Vec<(Server, Runner)>,
}

/// The GIL keeps a fork from finding the lock held.
fn with_kept<T>(_gil: Python, act: impl FnOnce(&mut Kept) -> T) -> T {
    static KEPT: Mutex<PerProcess<Kept>> = Mutex::new(PerProcess::none());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    act(kept.get().get_or_insert_default())
}

pub fn pool(py: Python, threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    with_kept(py, |kept| {
        let slot = &mut kept.pools[usize::from(threads.is_some())];
        if let Some((_, pool)) = slot.as_ref().filter(|(asked, _)| *asked == threads) {
            return Ok(Arc::clone(pool));
        }
        let count = Runner::threads(threads).map_err(to_python)?.thread_count();
        let pool = ThreadPoolBuilder::new().num_threads(count).build();
        let pool = pool.map_err(|error| {
            PyRuntimeError::new_err(format!("cannot start the threads: {error}"))
        })?;
        Ok(Arc::clone(&slot.insert((threads, Arc::new(pool))).1))
    })
}

fn runner_for(py: Python, server: &Server) -> Result<Runner, Error> {
    with_kept(py, |Kept { servers, .. }| {
        if let Some((_, runner)) = servers.iter().find(|(known, _)| known == server) {
            return Ok(runner.clone());
        }
        let runner = server.runner()?;
        servers.truncate(KEPT_SERVERS - 1);
        servers.insert(0, (server.clone(), runner.clone()));
        Ok(runner)
    })
}

impl Place {
    /// Has `start` make a run, which nothing waits for yet.
    pub fn start<T: Send>(
        &self,
        py: Python,
        start: impl FnOnce(&Runner) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let run = match self {
            Self::Threads(threads) => {
                let pool = pool(py, *threads)?;
                py.detach(|| pool.install(|| start(&Runner::current_pool())))
            }
            Self::Server(server) => runner_for(py, server).and_then(|runner| start(&runner)),
        };
        run.map_err(to_python)
    }

    /// Runs `work` on another thread, and raises `stop` if a signal handler raises an exception.
    pub fn wait<T: Send>(
        &self,
        py: Python,
        stop: &Stop,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let (sender, outcome) = mpsc::channel();
        let work = move || drop(sender.send(work()));
        let Self::Threads(threads) = self else {
            return py.detach(|| {
                std::thread::scope(|scope| {
                    std::thread::Builder::new().spawn_scoped(scope, work)?;
                    wait_for(outcome, stop)
                })
            });
        };
        let pool = pool(py, *threads)?;
        py.detach(|| {
            pool.in_place_scope(|scope| {
                scope.spawn(|_| work());
                wait_for(outcome, stop)
            })
        })
    }
}

fn wait_for<T>(outcome: Receiver<Result<T, Error>>, stop: &Stop) -> PyResult<T> {
    loop {
        match outcome.recv_timeout(SIGNAL_INTERVAL) {
            Ok(result) => return result.map_err(to_python),
            // The scope passes the panic on.
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("a worker panicked"));
            }
            Err(RecvTimeoutError::Timeout) => {
                Python::attach(|py| py.check_signals()).inspect_err(|_| stop.raise())?
            }
        }
    }
}

/// Runs `work` on the pool, and raises its stop at Ctrl-C.
pub fn interruptibly<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&Stop) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let stop = &Stop::default();
    Place::Threads(threads).wait(py, stop, || work(stop))
}
