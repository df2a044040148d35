//! The way to a server: its address, TLS and token.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use parking_lot::Mutex;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http::header::{AUTHORIZATION, CONTENT_TYPE, TE};
use tonic::codegen::http::{HeaderValue, Request, Version};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tower::ServiceExt;
use yates_core::text::{excerpt, redacted};
use yates_core::{invalid, require};

use super::lookup::{CONNECT_TIMEOUT, channel_to};
use super::responses::Responses;
use super::resumable::Resumable;
use crate::Error;

const STREAM_WINDOW: u32 = 4 << 20;
const KEEPALIVE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub(super) struct Connection {
    endpoint: Arc<Endpoint>,
    /// With the number of times that it has been replaced.
    channel: Arc<Mutex<(Channel, u64)>>,
    authorization: Option<HeaderValue>,
    is_insecure: bool,
}

impl Connection {
    /// It connects on first use.
    pub fn new(
        url: &str,
        token: Option<String>,
        ca_certificate: Option<Vec<u8>>,
        is_insecure: bool,
    ) -> Result<Self, Error> {
        let endpoint = endpoint_of(url, ca_certificate)?;
        let authorization = token.as_deref().map(authorization_of).transpose()?;
        // h2 allocates each frame anew, and glibc gives that memory back whenever the reader catches up, unless it
        // has once freed a larger block. Without this one, page faults double the time of a packed stream.
        let untouched = Vec::<u8>::with_capacity(4 * STREAM_WINDOW as usize);
        drop(std::hint::black_box(untouched));
        let connection = Self {
            channel: Arc::new(Mutex::new((channel_to(&endpoint), 0))),
            endpoint: Arc::new(endpoint),
            authorization,
            is_insecure,
        };
        if token.is_some() {
            connection.require_private("a token needs")?;
        }
        Ok(connection)
    }

    /// Which connection a call would use now.
    pub fn generation(&self) -> u64 {
        self.channel.lock().1
    }

    /// Makes later calls use a new connection, unless that one has been replaced already. Open streams keep theirs.
    pub fn leave(&self, generation: u64) {
        let mut channel = self.channel.lock();
        if channel.1 == generation {
            *channel = (channel_to(&self.endpoint), generation + 1);
        }
    }

    /// An error unless nobody on the way can read what is sent. `what_needs` that is a subject and its verb.
    pub fn require_private(&self, what_needs: &str) -> Result<(), Error> {
        let url = self.endpoint.uri();
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host.eq_ignore_ascii_case("localhost")
            || host
                .parse::<IpAddr>()
                .is_ok_and(|address| address.to_canonical().is_loopback());
        require!(
            is_loopback || url.scheme_str() == Some("https") || self.is_insecure,
            "server",
            "server is {url}, but {what_needs} https:// unless the server is on loopback: if a mesh or proxy \
             encrypts the way, set insecure"
        );
        Ok(())
    }

    pub async fn open<R: Resumable>(&self, request: &R) -> Result<Responses, Status> {
        // The flag says that it isn't compressed.
        let mut framed = vec![0];
        framed.extend((request.encoded_len() as u32).to_be_bytes());
        request.encode(&mut framed).expect("a vector has room");
        let mut call = Request::post(R::PATH)
            .version(Version::HTTP_2)
            .header(TE, "trailers")
            .header(CONTENT_TYPE, "application/grpc");
        if let Some(token) = &self.authorization {
            call = call.header(AUTHORIZATION, token);
        }
        let call = call.body(Body::new(Full::<Bytes>::from(framed)));
        let channel = self.channel.lock().0.clone();
        let response = channel.oneshot(call.expect("the headers are valid")).await;
        Responses::new(response.map_err(|error| Status::from_error(error.into()))?)
    }
}

fn endpoint_of(url: &str, ca_certificate: Option<Vec<u8>>) -> Result<Endpoint, Error> {
    let url = if url.contains("://") {
        url.to_owned()
    } else {
        format!("http://{url}")
    };
    let shown = excerpt(&url);
    let unusable = |error| {
        invalid!(
            "server",
            "cannot use server {shown}: {}",
            root_cause(&error)
        )
    };
    let endpoint = Endpoint::from_shared(url)
        .map_err(unusable)?
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        // So a message is one frame. The default of 16 KiB halves the throughput.
        .max_frame_size(STREAM_WINDOW)
        .initial_stream_window_size(STREAM_WINDOW)
        // With a small connection window, a few unread streams would block all the others.
        .initial_connection_window_size(1 << 30);
    if endpoint.uri().scheme_str() == Some("https") {
        let tls = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
        let Some(pem) = ca_certificate else {
            return endpoint
                .tls_config(tls.with_native_roots())
                .map_err(unusable);
        };
        let unfit = |cause: &str| {
            invalid!(
                "server",
                "the CA certificate is not whole and valid PEM: {cause}"
            )
        };
        // tonic would take any other text for a list of no certificates.
        if !String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----") {
            return Err(unfit("it has no line -----BEGIN CERTIFICATE-----"));
        }
        let endpoint = endpoint.tls_config(tls.ca_certificate(Certificate::from_pem(pem)));
        return endpoint.map_err(|error| unfit(&root_cause(&error)));
    }
    let is_http = endpoint.uri().scheme_str() == Some("http");
    require!(
        is_http,
        "server",
        "server is {shown}, but must start with http:// or https://"
    );
    require!(
        ca_certificate.is_none(),
        "server",
        "server is {shown}, but a CA certificate needs https://"
    );
    Ok(endpoint)
}

fn authorization_of(token: &str) -> Result<HeaderValue, Error> {
    let is_printable = token.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    require!(
        is_printable,
        "token",
        "the token must be one line of printable ASCII"
    );
    let mut value =
        HeaderValue::try_from(format!("Bearer {token}")).expect("a header may hold that");
    value.set_sensitive(true);
    Ok(value)
}

/// A status for people. For a transport error, only the root cause says what happened.
pub(super) fn describe(status: &Status) -> String {
    let cause =
        std::error::Error::source(status).map_or_else(|| status.message().into(), root_cause);
    format!("{} ({:?})", redacted(&cause), status.code())
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
