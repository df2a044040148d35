//! A client that reconnects and resumes at the next row.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status, Streaming};

use super::messages::root_cause;
use super::proto::{DealRequest, PermuteRequest, TallyRequest};
use super::{Messages, Resumable};
use crate::Error;
use crate::error::{excerpt, require};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const STREAM_WINDOW: u32 = 4 << 20;
const KEEPALIVE: Duration = Duration::from_secs(30);

/// A connection to a Yates server, or to several behind a load balancer. Cloning is cheap.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let client = yates::grpc::Client::builder("http://127.0.0.1:50051").build()?;
/// let mut request = yates::grpc::proto::PermuteRequest::default();
/// (request.size, request.count) = (52, Some(1000));
/// let mut messages = client.permute(request);
/// while let Some(message) = messages.message().await? {
///     println!("{} rows from row {}", message.count, message.start());
/// }
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
pub struct Client {
    endpoint: Arc<Endpoint>,
    channel: Arc<Mutex<Channel>>,
    authorization: Option<AsciiMetadataValue>,
    pub(super) retry_for: Duration,
}

/// The options of a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    url: String,
    token: Option<String>,
    ca_certificate: Option<Vec<u8>>,
    retry_for: Duration,
}

impl ClientBuilder {
    /// Sends this bearer token with every request. Default: none.
    pub fn token(self, token: impl Into<Option<String>>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Trusts these PEM certificates for an `https` URL. Default: the system's.
    pub fn ca_certificate(self, pem: impl Into<Option<Vec<u8>>>) -> Self {
        Self { ca_certificate: pem.into(), ..self }
    }

    /// How long to keep trying without a message. Default: 30 seconds.
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }

    /// Makes the client, which connects on first use. Call it inside a tokio runtime.
    ///
    /// # Errors
    /// If the URL, the token or the certificate is malformed.
    pub fn build(self) -> Result<Client, Error> {
        let url = if self.url.contains("://") { self.url } else { format!("http://{}", self.url) };
        let shown = excerpt(&url);
        let unusable =
            |error| Error::invalid("server", format!("cannot use server {shown}: {}", root_cause(&error)));
        let mut endpoint = Endpoint::from_shared(url)
            .map_err(unusable)?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE)
            // The default of 16 KiB halves the throughput, and frames above this gain nothing.
            .max_frame_size(128 << 10)
            .initial_stream_window_size(STREAM_WINDOW)
            // With a small connection window, a few unread streams would block all the others.
            .initial_connection_window_size(1 << 30);
        if endpoint.uri().scheme_str() == Some("https") {
            let tls = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
            let tls = match self.ca_certificate {
                Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
                None => tls.with_native_roots(),
            };
            endpoint = endpoint.tls_config(tls).map_err(unusable)?;
        } else {
            let is_http = endpoint.uri().scheme_str() == Some("http");
            require!(is_http, "server", "server is {shown}, but must start with http:// or https://");
            require!(
                self.ca_certificate.is_none(),
                "server",
                "server is {shown}, but a CA certificate needs https://"
            );
        }
        let mut authorization =
            (self.token.map(|token| AsciiMetadataValue::try_from(format!("Bearer {token}"))))
                .transpose()
                .map_err(|_| Error::invalid("token", "the token must be one line of printable ASCII"))?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        expect_large_buffers();
        let channel = Arc::new(Mutex::new(endpoint.connect_lazy()));
        Ok(Client { endpoint: Arc::new(endpoint), channel, authorization, retry_for: self.retry_for })
    }
}

/// h2 allocates a buffer for each frame that waits in a stream's window, and offers no way to reuse them.
/// glibc would hand them back to the system whenever the reader catches up, and fault them in again. It
/// keeps twice the largest block that it has seen freed, so it is shown one, which is never touched.
fn expect_large_buffers() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 * STREAM_WINDOW as usize)));
}

impl Client {
    /// Starts a client for `http://host:port`, `https://host:port` or plain `host:port`.
    pub fn builder(url: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            url: url.into(),
            token: None,
            ca_certificate: None,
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
    pub fn tally(&self, request: TallyRequest) -> Messages<TallyRequest> {
        self.call(request)
    }

    pub(crate) fn call<R: Resumable>(&self, request: R) -> Messages<R> {
        Messages::new(self.clone(), request)
    }

    /// Makes later calls use a new connection. Open streams keep the old one.
    pub(super) fn reconnect(&self) {
        *self.channel() = self.endpoint.connect_lazy();
    }

    /// Whether nobody on the way can read what is sent.
    fn is_private(&self) -> bool {
        let url = self.endpoint.uri();
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        url.scheme_str() == Some("https")
            || host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
    }

    fn channel(&self) -> MutexGuard<'_, Channel> {
        self.channel.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn open<R: Resumable>(&self, request: R) -> Result<Streaming<R::Response>, Status> {
        if request.is_secret()? && !self.is_private() {
            let url = self.endpoint.uri();
            let message =
                format!("server is {url}, but secret rows need https:// unless the server is on loopback");
            return Err(Status::invalid_argument(message));
        }
        let mut request = Request::new(request);
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        // The operator may have raised the server's limit.
        let mut grpc = Grpc::new(self.channel().clone()).max_decoding_message_size(usize::MAX);
        grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
        let codec = tonic_prost::ProstCodec::default();
        Ok(grpc.server_streaming(request, PathAndQuery::from_static(R::PATH), codec).await?.into_inner())
    }
}
