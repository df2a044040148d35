//! Our own loop of connections. This file accepts them, and bounds their number.

mod body;
mod http1;
mod http2;
mod listening;
mod stall_timer;

use std::sync::Arc;

use axum::Router;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub(super) use self::http1::{ALPN_HTTP1, ONLY_GRPC};
use self::http2::Connection;
pub(super) use self::http2::FAREWELL;
pub(super) use self::listening::next_connection;
pub(super) use self::stall_timer::StallTimer;
use super::peer::{Peer, Unauthenticated};
use super::state::State;

/// The streams of health and reflection that a connection may always have open.
const SIDE_STREAM_PLACES: usize = 4;

/// The tasks of one listener's connections. Dropping it ends them all.
pub(crate) struct Connections {
    state: Arc<State>,
    router: Router,
    tasks: JoinSet<()>,
    unauthenticated: Unauthenticated,
}

impl Connections {
    pub fn new(state: Arc<State>, router: Router) -> Self {
        Self {
            state,
            router,
            tasks: JoinSet::new(),
            unauthenticated: Unauthenticated::default(),
        }
    }

    /// Never returns. Dropping the future closes the port.
    pub async fn accept(&mut self, listener: TcpListener) {
        for number in 0.. {
            let (socket, address) = next_connection(&listener).await;
            if !self.make_room().await {
                let limit = self.state.config.max_connections;
                tracing::warn!(peer = %address, "refused a connection: max-connections is {limit}");
                continue;
            }
            let state = Arc::clone(&self.state);
            let unauthenticated = Arc::clone(&self.unauthenticated);
            let closed = CancellationToken::new();
            if state.access().needs_token() {
                unauthenticated.lock().insert(number, closed.clone());
            }
            let peer = Peer {
                state,
                address,
                side_stream_places: Arc::new(Semaphore::new(SIDE_STREAM_PLACES)),
                number,
                unauthenticated,
                closed,
            };
            let connection = Connection {
                peer: Arc::new(peer),
                router: self.router.clone(),
            };
            self.tasks.spawn(connection.run(socket));
        }
    }

    /// At the limit, a connection without a token gives way, so that such peers can't lock others out.
    async fn make_room(&mut self) -> bool {
        while self.tasks.try_join_next().is_some() {}
        if self.tasks.len() < self.state.config.max_connections as usize {
            return true;
        }
        let Some((_, oldest)) = self.unauthenticated.lock().pop_first() else {
            return false;
        };
        oldest.cancel();
        self.tasks.join_next().await;
        true
    }

    pub async fn closed(&mut self) {
        while self.tasks.join_next().await.is_some() {}
    }
}
