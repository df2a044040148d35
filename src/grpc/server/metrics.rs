//! Counters for Prometheus.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(crate) struct Metrics {
    pub open_streams: Gauge,
    pub rows: Counter,
    pub deals_tried: Counter,
    requests: Family<[(&'static str, String); 2], Counter>,
    seconds: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            open_streams: Gauge::default(),
            rows: Counter::default(),
            deals_tried: Counter::default(),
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

    /// The counters as they are now, in the OpenMetrics format.
    pub fn page(&self) -> String {
        let mut registry = Registry::with_prefix("yates");
        let rows = "Rows and deals handed to connections";
        let tried = "Deals looked at, whether they matched or not";
        let seconds = "How long calls took";
        registry.register("open_streams", "Calls under way", self.open_streams.clone());
        registry.register("rows", rows, self.rows.clone());
        registry.register("deals_tried", tried, self.deals_tried.clone());
        registry.register("requests", "Calls that have ended", self.requests.clone());
        registry.register("request_duration_seconds", seconds, self.seconds.clone());
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .expect("writing to a string cannot fail");
        text
    }
}
