//! Workers that many runs share, by the rules of [`Turns`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use super::turns::{AccountId, Length, Turn, Turns};
use super::workers::{Workers, cannot_start, panicked};
use crate::Error;
use crate::workspace::{Scratch, lock};

type Task = Box<dyn FnOnce(&Scratch) + Send>;

pub(crate) struct Scheduler {
    turns: Mutex<Turns<Task>>,
    workers: Workers,
    brief_deputy: Deputy,
    ordinary_deputy: Deputy,
}

/// A thread that sleeps between its tasks, and ends when this is dropped. An idle thread of rayon's yields
/// instead, which on a busy machine makes its next task wait for milliseconds.
struct Deputy(mpsc::Sender<Task>);

/// What one caller's tasks are charged to. Dropping it drops those that have not begun.
pub(crate) struct Account {
    scheduler: Arc<Scheduler>,
    id: AccountId,
}

impl Scheduler {
    pub fn new(threads: usize) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            turns: Mutex::new(Turns::new(threads)),
            workers: Workers::new(threads)?,
            brief_deputy: Deputy::start()?,
            ordinary_deputy: Deputy::start()?,
        }))
    }

    pub fn threads(&self) -> usize {
        self.workers.threads()
    }

    pub fn open_account(self: &Arc<Self>) -> Account {
        Account {
            scheduler: Arc::clone(self),
            id: lock(&self.turns).open(),
        }
    }

    fn next_due(&self) -> Option<(Turn, Task)> {
        lock(&self.turns).begin()
    }

    fn begin_due_tasks(self: &Arc<Self>) {
        while let Some((turn, task)) = self.next_due() {
            let deputy = turn.is_on_deputy.then_some(match turn.length {
                Length::Brief => &self.brief_deputy,
                _ => &self.ordinary_deputy,
            });
            let scheduler = Arc::clone(self);
            let take_turn = move |scratch: &Scratch| {
                let began = Instant::now();
                // A panic drops the task's sender, which tells whoever waits for it.
                catch_unwind(AssertUnwindSafe(|| task(scratch))).ok();
                lock(&scheduler.turns).finish(turn, began.elapsed());
                scheduler.begin_due_tasks();
            };
            match deputy {
                Some(deputy) => deputy.spawn(Box::new(take_turn)),
                None => self.workers.spawn(take_turn),
            }
        }
    }
}

impl Deputy {
    fn start() -> Result<Self, Error> {
        let (sender, tasks) = mpsc::channel::<Task>();
        let serve = move || {
            // It runs no long task, so this stays small.
            let scratch = Scratch::default();
            tasks.into_iter().for_each(|task| task(&scratch));
        };
        let thread = std::thread::Builder::new().name("yates-deputy".into());
        thread.spawn(serve).map_err(cannot_start)?;
        Ok(Self(sender))
    }

    fn spawn(&self, task: Task) {
        self.0.send(task).expect("no task ends its thread");
    }
}

impl Account {
    /// Runs `work` when its turn comes.
    pub async fn run<T: Send + 'static>(
        &self,
        length: Length,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, receiver) = futures_channel::oneshot::channel();
        self.submit(length, move |_| drop(sender.send(work())));
        receiver.await.map_err(panicked)
    }

    pub(super) fn submit(&self, length: Length, task: impl FnOnce(&Scratch) + Send + 'static) {
        lock(&self.scheduler.turns).push(self.id, length, Box::new(task));
        self.scheduler.begin_due_tasks();
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        // They may hold a lot, so they are freed once the lock is open again.
        let tasks = lock(&self.scheduler.turns).close(self.id);
        drop(tasks);
    }
}
