//! The library's client, for `server=`.

use pyo3::prelude::*;
use yates::Error;
use yates::request::Runner;

/// The attributes of a `yates.Server`.
#[derive(FromPyObject, Clone, PartialEq)]
pub struct Server {
    url: String,
    token: Option<String>,
    ca_certificate: Option<Vec<u8>>,
    retry_for: f64,
    insecure: bool,
}

impl Server {
    #[cfg(feature = "grpc")]
    pub fn runner(&self) -> Result<Runner, Error> {
        use std::time::Duration;

        // Infinity is allowed, and means for ever.
        let retry_for =
            Duration::try_from_secs_f64(self.retry_for.max(0.0)).unwrap_or(Duration::MAX);
        let token = self.token.as_deref().filter(|token| !token.is_empty());
        let client = yates::grpc::Client::builder(&self.url)
            .token(token.map(|token| token.trim().to_owned()))
            .ca_certificate(self.ca_certificate.clone())
            .insecure(self.insecure)
            .retry_for(retry_for);
        Runner::server(client)
    }

    #[cfg(not(feature = "grpc"))]
    pub fn runner(&self) -> Result<Runner, Error> {
        Err(Error::invalid(
            "server",
            "this build of yates has no client: build it with its feature grpc",
        ))
    }
}
