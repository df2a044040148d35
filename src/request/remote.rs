//! What a run needs of a server. `grpc/client` supplies it.

use super::plan::Plan;
use crate::Error;
use crate::condition::tally::Tally;
use crate::rows::Batch;
use crate::workspace::Stop;

/// The totals so far, again and again.
pub(crate) type RemoteTallies = Box<dyn Iterator<Item = Result<Tally, Error>> + Send>;

/// A server that checks its messages and resumes broken streams. It never gives up on a search.
pub(crate) trait Remote: Send + Sync {
    /// Refuses a plan whose key would travel in the clear.
    fn admit(&self, plan: &Plan) -> Result<(), Error>;

    fn rows(&self, plan: &Plan, stop: Stop) -> Box<dyn RemoteRows>;

    fn tallies(&self, plan: &Plan, stop: Stop) -> RemoteTallies;
}

pub(crate) trait RemoteRows: Send {
    /// Waits for the next message, and returns whether there is one.
    fn advance(&mut self) -> Result<bool, Error>;

    fn batch(&self) -> Batch<'_>;
}
