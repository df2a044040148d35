//! A port in plain HTTP, for Prometheus and liveness probes. A full server answers here too.

use std::collections::VecDeque;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::connection::next_connection;
use super::scheduler::Length;
use super::state::State;

/// Beyond these, the oldest connection gives way. So memory is bounded, and a probe always gets in.
const MAX_CONNECTIONS: usize = 16;
const MAX_REQUEST_BYTES: usize = 64 << 10;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Never returns. Dropping the future closes the port and its connections.
pub(super) async fn serve(state: &Arc<State>, listener: TcpListener) {
    let mut connections: VecDeque<AbortOnDropHandle<_>> = VecDeque::new();
    loop {
        let (socket, _) = next_connection(&listener).await;
        connections.retain(|connection| !connection.is_finished());
        if connections.len() == MAX_CONNECTIONS {
            connections.pop_front();
        }
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(state.config.idle_timeout)
            .max_buf_size(MAX_REQUEST_BYTES);
        let state = Arc::clone(state);
        let service = hyper::service::service_fn(move |request| page(request, Arc::clone(&state)));
        let connection = tokio::spawn(http.serve_connection(TokioIo::new(socket), service));
        connections.push_back(AbortOnDropHandle::new(connection));
    }
}

async fn page(
    request: Request<Incoming>,
    state: Arc<State>,
) -> hyper::http::Result<Response<String>> {
    let response = Response::builder();
    match request.uri().path() {
        "/metrics" => response
            .header(CONTENT_TYPE, OPEN_METRICS)
            .body(state.metrics.page()),
        "/healthz" => {
            // If the workers were stuck, this would never end, and the probe would time out.
            let account = state.scheduler.open_account();
            account.run(Length::Brief, || ()).await.ok();
            response.body("ok\n".into())
        }
        _ => response.status(StatusCode::NOT_FOUND).body(String::new()),
    }
}
