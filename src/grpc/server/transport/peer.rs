//! The other end of one connection.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::service::Routes;

use super::body::Holder;
use crate::grpc::server::service::Method;
use crate::grpc::server::state::State;
use crate::workspace::lock;

/// The streams of health and reflection that a connection may always have open.
pub(super) const SIDE_STREAM_PLACES: usize = 4;

/// The connections that have yet to show a token, oldest first, and how to close each.
pub(super) type Strangers = Arc<Mutex<BTreeMap<u64, CancellationToken>>>;

/// What the requests of one connection share.
pub(super) struct Peer {
    pub state: Arc<State>,
    pub methods: &'static [Method],
    /// Health and reflection.
    pub other_services: Routes,
    pub side_stream_places: Arc<Semaphore>,
    pub address: SocketAddr,
    /// Its key among the strangers.
    pub number: u64,
    pub strangers: Strangers,
    /// Cancelled to close the connection, and when it has closed. That ends its streams' tasks.
    pub closed: CancellationToken,
}

impl Peer {
    /// Makes room for a stream of health or reflection. Those beyond the first few need shared memory.
    pub fn admit_side_stream(&self) -> Result<Holder, Status> {
        match Arc::clone(&self.side_stream_places).try_acquire_owned() {
            Ok(place) => Ok(Holder::Place(place)),
            Err(_) => self.state.budgets.reserve_side_stream().map(Holder::Memory),
        }
    }

    /// Notes that the peer has shown a token.
    pub fn trust(&self) {
        lock(&self.strangers).remove(&self.number);
    }
}
