//! Counters, and an endpoint from which Prometheus reads them.

use std::sync::Arc;
use std::time::Duration;

use hyper::header::CONTENT_TYPE;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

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
        self.requests.get_or_create(&[("method", method.into()), ("status", format!("{status:?}"))]).inc();
        self.seconds.observe(time.as_secs_f64());
    }

    pub fn serve(&self, listener: TcpListener) -> impl Future<Output = std::io::Result<()>> + use<> {
        let mut registry = Registry::with_prefix("yates");
        registry.register("open_streams", "Permute and Deal calls under way", self.open_streams.clone());
        registry.register("rows", "Rows and deals handed to connections", self.rows.clone());
        registry.register("requests", "Calls that have ended", self.requests.clone());
        registry.register("request_duration_seconds", "How long calls took", self.seconds.clone());
        let registry = Arc::new(registry);
        let page = move || {
            let mut text = String::new();
            prometheus_client::encoding::text::encode(&mut text, &registry)
                .expect("writing to a string cannot fail");
            std::future::ready((
                [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
                text,
            ))
        };
        axum::serve(listener, axum::Router::new().route("/metrics", axum::routing::get(page))).into_future()
    }
}
