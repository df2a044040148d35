//! The other end of one connection.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;
use tonic::service::Routes;

use crate::grpc::server::service::Method;
use crate::grpc::server::state::State;
use crate::workspace::lock;

/// The connections that have yet to show a token, oldest first, and how to close each.
pub(super) type Strangers = Arc<Mutex<BTreeMap<u64, CancellationToken>>>;

/// What the requests of one connection share.
pub(super) struct Peer {
    pub state: Arc<State>,
    pub methods: &'static [Method],
    /// Health and reflection.
    pub other_services: Routes,
    pub address: SocketAddr,
    /// Its key among the strangers.
    pub number: u64,
    pub strangers: Strangers,
    /// Cancelled to close the connection, and when it has closed. That ends its streams' tasks.
    pub closed: CancellationToken,
}

impl Peer {
    /// Notes that the peer has shown a token.
    pub fn trust(&self) {
        lock(&self.strangers).remove(&self.number);
    }
}
