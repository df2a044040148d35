//! The other end of one connection.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use hyper::HeaderMap;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::state::State;

/// The connections that have yet to show a token, oldest first, and how to close each.
pub(super) type Unauthenticated = Arc<Mutex<BTreeMap<u64, CancellationToken>>>;

/// What the requests of one connection share.
pub(crate) struct Peer {
    pub state: Arc<State>,
    /// One for each stream of health or reflection that it may always have open.
    pub side_stream_places: Arc<Semaphore>,
    pub address: SocketAddr,
    /// Its key among the unauthenticated.
    pub number: u64,
    pub unauthenticated: Unauthenticated,
    /// Cancelled to close the connection, and when it has closed. That ends its streams' tasks.
    pub closed: CancellationToken,
}

impl Peer {
    /// Checks a request's token. After a good one, the connection no longer gives way to others.
    pub fn authenticate(&self, headers: &HeaderMap) -> Result<(), Status> {
        self.state.access().authenticate(headers)?;
        self.unauthenticated.lock().remove(&self.number);
        Ok(())
    }
}
