//! A client that reconnects and resumes at the next row.

mod connection;
mod http_refusal;
mod lookup;
mod messages;
mod remote;
mod responses;
mod resumable;
mod resume_state;
mod retries;

use std::time::Duration;

use self::connection::Connection;
pub use self::messages::Messages;
use self::resumable::Resumable;
use super::proto::{DealRequest, PermuteRequest, TallyRequest, TallyResponse};
use crate::Error;

/// A connection to a Yates server, or to several behind a load balancer. Cloning is cheap.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let client = yates::grpc::Client::builder("http://127.0.0.1:50051").build()?;
/// let mut request = yates::grpc::proto::PermuteRequest::default();
/// request.size = 52;
/// request.count = Some(1000);
/// let mut messages = client.permute(request);
/// while let Some(message) = messages.message().await? {
///     println!("{} rows from row {}", message.count, message.start());
/// }
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
pub struct Client {
    connection: Connection,
    retry_for: Duration,
}

/// The options of a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    url: String,
    token: Option<String>,
    ca_certificate: Option<Vec<u8>>,
    insecure: bool,
    retry_for: Duration,
}

impl ClientBuilder {
    /// Sends this bearer token with every request. Default: none.
    pub fn token(self, token: impl Into<Option<String>>) -> Self {
        let token = token.into();
        Self { token, ..self }
    }

    /// Trusts these PEM certificates for an `https` URL. Default: the system's.
    pub fn ca_certificate(self, pem: impl Into<Option<Vec<u8>>>) -> Self {
        Self {
            ca_certificate: pem.into(),
            ..self
        }
    }

    /// Lets a token or a key travel without TLS beyond loopback, for a mesh or proxy that encrypts the way.
    /// Default: off.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { insecure, ..self }
    }

    /// How long to keep trying without a message. Default: 30 seconds.
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }

    /// Makes the client, which connects on first use. Call it inside a tokio runtime.
    ///
    /// # Errors
    /// If the URL, the token or the certificate is malformed, or the token would travel in the clear.
    pub fn build(self) -> Result<Client, Error> {
        let connection =
            Connection::new(&self.url, self.token, self.ca_certificate, self.insecure)?;
        Ok(Client {
            connection,
            retry_for: self.retry_for,
        })
    }
}

impl Client {
    /// Starts a client for `http://host:port`, `https://host:port` or plain `host:port`.
    pub fn builder(url: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            url: url.into(),
            token: None,
            ca_certificate: None,
            insecure: false,
            retry_for: Duration::from_secs(30),
        }
    }

    /// The messages of a `Permute` call.
    pub fn permute(&self, request: PermuteRequest) -> Messages<PermuteRequest> {
        self.call(request)
    }

    /// The messages of a `Deal` call.
    pub fn deal(&self, request: DealRequest) -> Messages<DealRequest> {
        self.call(request)
    }

    /// The messages of a `Tally` call. Each holds the totals so far, also across broken streams.
    pub fn tally(&self, mut request: TallyRequest) -> Messages<TallyRequest> {
        // Running totals show that the server is alive, and where to resume. So they are left out only here.
        if !std::mem::take(&mut request.last_only) {
            return self.call(request);
        }
        self.call(request)
            .last_only(|earlier, later| TallyResponse {
                key: earlier.key,
                warnings: earlier.warnings,
                features: earlier.features,
                ..later
            })
    }

    fn call<R: Resumable>(&self, request: R) -> Messages<R> {
        Messages::new(self.connection.clone(), request, self.retry_for)
    }
}
