//! What a run needs of a server.

use super::work::{Work, catching_panics};
use crate::Error;
use crate::condition::tally::Tally;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::rows::Batch;
use crate::workspace::Stop;

/// A way to a server, for [`Runner::server`](super::Runner::server). It checks what it yields against the plan,
/// and ends with [`Error::Stopped`] soon after `stop` is raised. It never gives up on a search: the run does.
pub trait Remote: Send + Sync {
    /// The plan's rows, once and in order.
    fn rows(&self, plan: &Plan, stop: Stop) -> Result<RemoteCall<RemoteBatch>, Error>;

    /// The plan's totals so far, again and again.
    fn tallies(&self, plan: &Plan, stop: Stop) -> Result<RemoteCall<Tally>, Error>;
}

/// What a server sends for one plan.
pub type RemoteCall<T> = Box<dyn Iterator<Item = Result<T, Error>> + Send>;

/// One message of rows.
#[derive(Debug, Default)]
pub struct RemoteBatch {
    /// As [`Batch::bytes`] has them.
    pub bytes: bytes::Bytes,
    /// The rows' indexes, if the plan is a search.
    pub indexes: Vec<u64>,
    /// The indexes that were tried.
    pub covered: std::ops::Range<u64>,
}

/// Rows from a server. The reader's own thread works on them.
pub(super) struct Fetcher<T> {
    call: RemoteCall<RemoteBatch>,
    plan: Plan,
    work: Box<dyn Work<Output = T>>,
    current: RemoteBatch,
    pub spent: Option<T>,
}

impl<T: Send + 'static> Fetcher<T> {
    pub fn new(call: RemoteCall<RemoteBatch>, plan: Plan, work: impl Work<Output = T>) -> Self {
        Self {
            call,
            plan,
            work: Box::new(work),
            current: RemoteBatch::default(),
            spent: None,
        }
    }

    pub fn batch(&self) -> Batch<'_> {
        let current = &self.current;
        let selected = self.plan.outlook().is_search().then_some(&*current.indexes);
        Batch::new(
            self.plan.source(),
            &current.bytes,
            current.covered.clone(),
            selected,
        )
    }

    pub fn next(&mut self, progress: &mut Progress) -> Result<Option<T>, Error> {
        // Letting go of the last rows first lets the connection reuse their memory.
        self.current = RemoteBatch::default();
        let Some(next) = self.call.next() else {
            return progress.finish().map(|()| None);
        };
        self.current = next?;
        let spent = self.spent.take();
        let batch = self.batch();
        progress.take(&batch)?;
        catching_panics(|| self.work.apply(&batch, spent)).map(Some)
    }
}
