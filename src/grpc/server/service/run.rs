//! A plan's run for one call: within the operator's caps, on the call's memory and at its expense.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::caps::Caps;
use super::window::GrowingWindow;
use crate::Error;
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::grpc::server::memory::CallMemory;
use crate::grpc::server::scheduler::{Account, Length};
use crate::request::{Plan, Run, Runner, Scratch, Spawner, Task};

/// How often a tally, or a search that finds nothing, reports how far it has come.
pub(super) const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct CallRun<T: Send + 'static> {
    pub run: Run<T>,
    pub window: GrowingWindow,
    caps: Caps,
    /// Not for permutations, nor for a condition that is known to be false, which skips its deals.
    tries_deals: bool,
    pub call: Arc<Call>,
}

impl<T: Send + 'static> CallRun<T> {
    /// Reserves the first batch. If that adds little to the call's start, it is made at once on this thread.
    pub fn begin(
        plan: &Plan,
        call: &Arc<Call>,
        start: impl FnOnce(&Plan, &Runner) -> Result<Run<T>, Error>,
    ) -> Result<Self, Failure> {
        let caps = Caps::on(plan, &call.state.config)?;
        let threads = call.state.scheduler.threads();
        let runner = Runner::spawning_on(CallSpawner {
            account: Arc::downgrade(&call.account),
            memory: Arc::clone(&call.memory),
            threads,
            is_beginning: AtomicBool::new(true),
            table_bytes: plan.table_bytes(),
        });
        let mut run = start(&plan.clone().capped(caps.rows, caps.tries), &runner)?;
        let window = GrowingWindow::new(threads, call.state.config.max_message_size);
        call.reserve(window.batch_bytes(&run))?;
        run.set_window(window.window);
        Ok(Self {
            run,
            window,
            caps,
            tries_deals: !plan.hands().is_empty() && !plan.is_impossible(),
            call: Arc::clone(call),
        })
    }

    /// The result for the next batch, or `None` once the run has ended.
    pub async fn next(&mut self) -> Result<Option<T>, Error> {
        if self.window.window.batches > 1 {
            // tokio seldom looks for new requests while it has work, and batches made ahead are always ready.
            tokio::task::yield_now().await;
        }
        let call = &self.call;
        if self.run.progress().tried() > 0 {
            let grant = |bytes| call.state.budgets.grow_window(&call.memory, bytes);
            self.window.note_read(&mut self.run, grant);
        }
        let result = self.run.next_async().await.transpose()?;
        if self.tries_deals {
            call.record.note_deals_tried(self.run.progress().tried());
        }
        Ok(result)
    }

    /// An error if a cap is what ended the run.
    pub fn check_end(&self) -> Result<(), Error> {
        self.caps.check_end(self.run.progress())
    }
}

/// Hands a run's tasks to the scheduler, on the call's account.
struct CallSpawner {
    account: Weak<Account>,
    memory: Arc<CallMemory>,
    threads: usize,
    /// The first task is spawned by the call's start, which has just built tables of this size.
    is_beginning: AtomicBool,
    table_bytes: usize,
}

impl Spawner for CallSpawner {
    fn spawn(&self, task: Task) {
        let length = Length::of(task.work());
        let adds_little = length == Length::Brief || task.work() <= self.table_bytes;
        if self.is_beginning.swap(false, Relaxed) && adds_little {
            // This spares a small call any hand-over, and a large one from holding its tables while it waits in line.
            task.run(&Scratch::default());
        } else if let Some(account) = self.account.upgrade() {
            // A task that has begun outlasts a cancelled call, and holds its tables.
            let memory = Arc::clone(&self.memory);
            account.submit(length, move |scratch| {
                task.run(scratch);
                drop(memory);
            });
        }
    }

    fn threads(&self) -> usize {
        self.threads
    }
}
