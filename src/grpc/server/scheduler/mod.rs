//! Workers that all calls share, by the rules of [`Turns`]. rayon wouldn't share its threads fairly among calls.

mod turns;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use parking_lot::Mutex;

pub(super) use self::turns::Length;
use self::turns::{AccountId, Turn, Turns};
use crate::Error;
use crate::request::Scratch;

thread_local! {
    static SCRATCH: Scratch = Scratch::default();
}

type Task = Box<dyn FnOnce(&Scratch) + Send>;

pub(crate) struct Scheduler {
    turns: Mutex<Turns<Task>>,
    workers: rayon::ThreadPool,
    brief_overflow: OverflowThread,
    ordinary_overflow: OverflowThread,
}

/// A thread that sleeps between its tasks, and ends when this is dropped. An idle thread of rayon's yields
/// instead, which on a busy machine makes its next task wait for milliseconds.
struct OverflowThread(mpsc::Sender<Box<dyn FnOnce() + Send>>);

/// What one caller's tasks are charged to. Dropping it drops those that have not begun.
pub(crate) struct Account {
    scheduler: Arc<Scheduler>,
    id: AccountId,
}

impl Scheduler {
    pub fn new(threads: usize) -> Result<Arc<Self>, Error> {
        let workers = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|number| format!("yates-worker-{number}"));
        Ok(Arc::new(Self {
            turns: Mutex::new(Turns::new(threads)),
            workers: workers.build().map_err(cannot_start)?,
            brief_overflow: OverflowThread::start()?,
            ordinary_overflow: OverflowThread::start()?,
        }))
    }

    pub fn threads(&self) -> usize {
        self.workers.current_num_threads()
    }

    pub fn open_account(self: &Arc<Self>) -> Account {
        Account {
            scheduler: Arc::clone(self),
            id: self.turns.lock().open(),
        }
    }

    fn next_due(&self) -> Option<(Turn, Task)> {
        self.turns.lock().begin()
    }

    fn begin_due_tasks(self: &Arc<Self>) {
        while let Some((turn, task)) = self.next_due() {
            let overflow = turn.is_overflow.then_some(match turn.length {
                Length::Brief => &self.brief_overflow,
                _ => &self.ordinary_overflow,
            });
            let scheduler = Arc::clone(self);
            let take_turn = move || {
                let began = Instant::now();
                // A panic drops the task's sender, which tells whoever waits for it.
                catch_unwind(AssertUnwindSafe(|| SCRATCH.with(task))).ok();
                scheduler.turns.lock().finish(turn, began.elapsed());
                scheduler.begin_due_tasks();
            };
            match overflow {
                Some(overflow) => overflow
                    .0
                    .send(Box::new(take_turn))
                    .expect("no task ends its thread"),
                None => self.workers.spawn(take_turn),
            }
        }
    }
}

impl OverflowThread {
    fn start() -> Result<Self, Error> {
        let (sender, tasks) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let serve = move || tasks.into_iter().for_each(|task| task());
        let thread = std::thread::Builder::new().name("yates-overflow".into());
        thread.spawn(serve).map_err(cannot_start)?;
        Ok(Self(sender))
    }
}

fn cannot_start(error: impl std::error::Error) -> Error {
    Error::Internal(format!("cannot start the worker threads: {error}"))
}

pub(super) fn panicked(_: impl Sized) -> Error {
    Error::Internal("a worker panicked: standard error says where".into())
}

impl Account {
    /// Runs `work` when its turn comes.
    pub async fn run<T: Send + 'static>(
        &self,
        length: Length,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        self.submit(length, move |_| drop(sender.send(work())));
        receiver.await.map_err(panicked)
    }

    pub fn submit(&self, length: Length, task: impl FnOnce(&Scratch) + Send + 'static) {
        self.scheduler
            .turns
            .lock()
            .push(self.id, length, Box::new(task));
        self.scheduler.begin_due_tasks();
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        // They may hold a lot, so they are freed once the lock is open again.
        let tasks = self.scheduler.turns.lock().close(self.id);
        drop(tasks);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_an_error_and_spares_the_workers() {
        let account = Scheduler::new(1).unwrap().open_account();
        for length in [Length::Brief, Length::Long] {
            assert!(account.run(length, || panic!("on purpose")).await.is_err());
            assert_eq!(account.run(length, || 7).await, Ok(7));
        }
    }

    #[test]
    fn closing_an_account_frees_its_tasks_while_the_workers_are_busy() {
        let scheduler = Scheduler::new(1).unwrap();
        let (release, held) = mpsc::channel::<()>();
        let other = scheduler.open_account();
        other.submit(Length::Long, move |_| held.recv().unwrap());

        let (has_run, heard) = mpsc::channel();
        scheduler
            .open_account()
            .submit(Length::Long, move |_| has_run.send(()).unwrap());
        assert_eq!(heard.try_recv(), Err(mpsc::TryRecvError::Disconnected));
        release.send(()).unwrap();
    }
}
