//! Counters, and an endpoint from which Prometheus reads them.

use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::listening::next_connection;

pub(super) struct Metrics {
    pub open_streams: Gauge,
    pub rows: Counter,
    requests: Family<[(&'static str, String); 2], Counter>,
    seconds: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            open_streams: Gauge::default(),
            rows: Counter::default(),
            requests: Family::default(),
            seconds: Histogram::new(exponential_buckets(0.001, 4.0, 10)),
        }
    }

    pub fn note_ended(&self, method: &str, status: tonic::Code, time: Duration) {
        self.open_streams.dec();
        self.requests
            .get_or_create(&[("method", method.into()), ("status", format!("{status:?}"))])
            .inc();
        self.seconds.observe(time.as_secs_f64());
    }

    /// Never returns. Dropping the future closes the port and its connections.
    pub async fn serve(&self, listener: TcpListener, idle_timeout: Duration) {
        let mut registry = Registry::with_prefix("yates");
        registry.register("open_streams", "Calls under way", self.open_streams.clone());
        registry.register(
            "rows",
            "Rows and deals handed to connections",
            self.rows.clone(),
        );
        registry.register("requests", "Calls that have ended", self.requests.clone());
        registry.register(
            "request_duration_seconds",
            "How long calls took",
            self.seconds.clone(),
        );
        let registry = Arc::new(registry);
        let mut connections = JoinSet::new();
        loop {
            let (socket, _) = next_connection(&listener).await;
            while connections.try_join_next().is_some() {}
            let registry = Arc::clone(&registry);
            let service = hyper::service::service_fn(move |request| {
                std::future::ready(page(&request, &registry))
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .header_read_timeout(idle_timeout);
            connections.spawn(http.serve_connection(TokioIo::new(socket), service));
        }
    }
}

fn page(request: &Request<Incoming>, registry: &Registry) -> hyper::http::Result<Response<String>> {
    let mut text = String::new();
    if request.uri().path() != "/metrics" {
        return Response::builder().status(StatusCode::NOT_FOUND).body(text);
    }
    prometheus_client::encoding::text::encode(&mut text, registry)
        .expect("writing to a string cannot fail");
    Response::builder()
        .header(
            CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )
        .body(text)
}
