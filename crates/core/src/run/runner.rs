//! Where a plan runs.

use std::fmt;
use std::sync::Arc;

use super::remote::Remote;
use super::spawner::{RayonSpawner, Spawner};
use crate::{Error, invalid, require};

const MAX_THREADS: usize = 1024;

/// Where a plan runs. That never changes its rows.
#[derive(Clone)]
pub struct Runner(Place);

#[derive(Clone)]
enum Place {
    CurrentPool,
    /// The reader is one of them.
    Threads(usize),
    Spawner(Arc<dyn Spawner>),
    Server(Arc<dyn Remote>),
}

impl Runner {
    /// On the rayon pool of the thread that reads the run, so `ThreadPool::install` sets the threads.
    pub fn current_pool() -> Self {
        Self(Place::CurrentPool)
    }

    /// On threads that each run starts for itself: one for each CPU, but at most `most`. The thread that
    /// reads the run is one of them.
    ///
    /// # Errors
    /// If `most` is 0 or above 1,024.
    pub fn threads(most: impl Into<Option<usize>>) -> Result<Self, Error> {
        let most = most.into().unwrap_or(MAX_THREADS);
        require!(
            (1..=MAX_THREADS).contains(&most),
            "threads",
            "threads is {most}, but must be from 1 to {MAX_THREADS}"
        );
        // More would only hold memory, and make no row sooner.
        let cpus = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self(Place::Threads(cpus.min(most))))
    }

    /// On threads of your own.
    pub fn spawning_on(spawner: impl Spawner) -> Self {
        Self(Place::Spawner(Arc::new(spawner)))
    }

    /// On a server, given as `yates::grpc::Client::builder(url)`. Broken streams are resumed, and the work is
    /// done on the thread that reads the run.
    ///
    /// Its runs block. So from async code, make, use and drop it on a thread that may block, or use the `Client` itself.
    ///
    /// # Errors
    /// If the URL, the token or the certificate is malformed, or the token would travel in the clear.
    pub fn server(client: impl TryInto<Box<dyn Remote>, Error = Error>) -> Result<Self, Error> {
        Ok(Self(Place::Server(client.try_into()?.into())))
    }

    /// The threads of this process that work on a run.
    pub fn thread_count(&self) -> usize {
        match &self.0 {
            Place::CurrentPool => rayon::current_num_threads(),
            Place::Threads(threads) => *threads,
            Place::Spawner(spawner) => spawner.threads(),
            Place::Server(_) => 1,
        }
    }

    /// The threads that a few long rows may divide among them. A spawner alone decides what runs on its own.
    pub(super) fn threads_for_helpers(&self) -> usize {
        match self.0 {
            Place::Spawner(_) => 1,
            _ => self.thread_count(),
        }
    }

    pub(super) fn remote(&self) -> Option<&dyn Remote> {
        match &self.0 {
            Place::Server(remote) => Some(&**remote),
            _ => None,
        }
    }

    /// `None` if the reader is best left to make every chunk.
    pub(super) fn spawner(&self, has_many_chunks: bool) -> Result<Option<Arc<dyn Spawner>>, Error> {
        Ok(match &self.0 {
            Place::Spawner(spawner) => Some(Arc::clone(spawner)),
            Place::Server(_) => {
                return Err(invalid!(
                    "server",
                    "a server runs only rows and tallies: use a runner on this machine"
                ));
            }
            _ if !has_many_chunks || self.thread_count() == 1 => None,
            Place::CurrentPool => Some(Arc::new(RayonSpawner::on_current_pool())),
            Place::Threads(threads) => Some(Arc::new(RayonSpawner::on_new_pool(threads - 1)?)),
        })
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.remote() {
            Some(_) => write!(formatter, "Runner(a server)"),
            None => write!(formatter, "Runner({} threads)", self.thread_count()),
        }
    }
}
