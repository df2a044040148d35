//! A client that reconnects and resumes at the next row.

use std::error::Error as _;
use std::time::{Duration, Instant};

use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status, Streaming};

use super::Resumable;
use super::proto::{DealRequest, PermuteRequest};
use crate::Error;
use crate::error::{excerpt, require};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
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
    channel: Channel,
    authorization: Option<AsciiMetadataValue>,
    retry_for: Duration,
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

    /// How long to keep retrying a broken stream that makes no progress. Default: 30 seconds.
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
            .initial_stream_window_size(4 << 20)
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
        Ok(Client { channel: endpoint.connect_lazy(), authorization, retry_for: self.retry_for })
    }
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

    pub(crate) fn call<R: Resumable>(&self, request: R) -> Messages<R> {
        Messages { client: self.clone(), rest: request, stream: None, started: false }
    }

    async fn open<R: Resumable>(&self, request: R) -> Result<Streaming<R::Response>, Status> {
        let mut request = Request::new(request);
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        // The operator may have raised the server's limit.
        let mut grpc = Grpc::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
        let codec = tonic_prost::ProstCodec::default();
        Ok(grpc.server_streaming(request, PathAndQuery::from_static(R::PATH), codec).await?.into_inner())
    }
}

/// A stream that outlives its connections: every row arrives once and in order, or there is an error.
pub struct Messages<R: Resumable> {
    client: Client,
    rest: R,
    stream: Option<Streaming<R::Response>>,
    started: bool,
}

impl<R: Resumable> Messages<R> {
    /// The next message; `None` only when every row has arrived. Dropping `self` cancels the call.
    ///
    /// # Errors
    /// At once if the request is refused or the server was never reached. Otherwise when the time for
    /// retries has passed without a message.
    pub async fn message(&mut self) -> Result<Option<R::Response>, Status> {
        let (mut broken_since, mut pause) = (None, FIRST_PAUSE);
        loop {
            let status = match self.try_message().await {
                Err(status) => status,
                message => return message,
            };
            self.stream = None;
            let never_reached = !self.started && status.source().is_some();
            let waited = broken_since.get_or_insert_with(Instant::now).elapsed();
            if never_reached || !may_pass(status.code()) || waited >= self.client.retry_for {
                return Err(status);
            }
            if pause == FIRST_PAUSE {
                tracing::warn!("retrying: {}", describe(&status));
            }
            // Jitter keeps the clients of a restarted server from all returning at once.
            let share = 0.5 + f64::from(getrandom::u32().unwrap_or(0) % 512) / 1024.0;
            tokio::time::sleep(pause.mul_f64(share).min(self.client.retry_for - waited)).await;
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }

    async fn try_message(&mut self) -> Result<Option<R::Response>, Status> {
        if self.started && self.rest.is_complete() {
            // Reading the end lets the server count the call as OK. Every row is here either way.
            if let Some(mut stream) = self.stream.take() {
                stream.message().await.ok();
            }
            return Ok(None);
        }
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.client.open(self.rest.clone()).await?),
        };
        let message = stream.message().await?.ok_or_else(|| Status::unavailable("the stream ended early"))?;
        self.rest.advance(&message)?;
        self.started = true;
        Ok(Some(message))
    }
}

/// A lost connection or a reset stream can show up as any of these.
fn may_pass(code: Code) -> bool {
    matches!(
        code,
        Code::Unavailable | Code::ResourceExhausted | Code::Cancelled | Code::Unknown | Code::Internal
    )
}

/// A status for people. For a transport error, only the root cause says what happened.
pub(crate) fn describe(status: &Status) -> String {
    format!("{} ({:?})", status.source().map_or_else(|| status.message().into(), root_cause), status.code())
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
