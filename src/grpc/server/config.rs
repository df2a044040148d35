//! A server's settings, with their defaults and checks.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use yates_core::require;

use crate::Error;
use crate::grpc::framing::MAX_MESSAGE_BYTES;

/// What chunks get beside the memory for long rows, unless `max_memory` is set.
const DEFAULT_CHUNK_MEMORY: usize = 192 << 20;

/// The requests above half of the message size that are decoded at once. More would build tables that
/// the memory for long rows can't hold beside the requests that wait.
pub(super) const LARGE_REQUESTS: usize = 2;

/// The settings of a [`Server`](super::Server). Start from `default()`, since fields may be added.
///
/// Each is the flag of `yates serve` with the same name. Sizes are in bytes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The most workers that do the calls' work. Default: one for each CPU.
    pub threads: Option<usize>,
    /// Open calls; more get `RESOURCE_EXHAUSTED`.
    pub max_streams: u32,
    /// Open connections; more are closed at once.
    pub max_connections: u32,
    /// Streams of any kind on one connection; more wait in the client.
    pub max_streams_per_connection: u32,
    /// The largest request or response message, from 1 MiB to 1 GiB.
    pub max_message_size: usize,
    /// What all streams share for rows and requests. Default: `long_row_memory` and 192 MiB.
    pub max_memory: Option<usize>,
    /// The part of that for long rows and large requests. Default: 80 times the message size, but at most
    /// 5/8 of `max_memory`.
    pub long_row_memory: Option<usize>,
    /// The rows that one call may get.
    pub max_rows: Option<u64>,
    /// The deals that one call may try.
    pub max_tries: Option<u64>,
    /// Resets a stream whose client takes no message for this long.
    pub stall_timeout: Duration,
    /// Closes a connection that has had no stream for this long.
    pub idle_timeout: Duration,
    /// Asks a connection's client to take its later calls elsewhere after about this long. Open streams go on.
    pub max_connection_age: Option<Duration>,
    /// How long streams may go on once a shutdown has begun.
    pub grace: Duration,
    /// A PEM certificate chain. With it, the server speaks only TLS.
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key.
    pub tls_key: Option<PathBuf>,
    /// Bearer tokens, one a line. With it, everything but health needs one of them.
    pub token_file: Option<PathBuf>,
    /// Allows listening beyond loopback without TLS or a token, behind a mesh or proxy that does their work.
    pub insecure: bool,
    /// Refuses requests for predictable rows, with `FAILED_PRECONDITION`.
    pub secret_only: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            threads: None,
            max_streams: 512,
            max_connections: 1000,
            max_streams_per_connection: 256,
            max_message_size: 4 << 20,
            max_memory: None,
            long_row_memory: None,
            max_rows: None,
            max_tries: None,
            stall_timeout: Duration::from_secs(5 * 60),
            idle_timeout: Duration::from_secs(60),
            max_connection_age: None,
            grace: Duration::from_secs(10),
            tls_cert: None,
            tls_key: None,
            token_file: None,
            insecure: false,
            secret_only: false,
        }
    }
}

impl Config {
    /// Checks that a server with these settings may listen on `address`.
    ///
    /// # Errors
    /// If that is beyond loopback and there is no TLS or no token, unless the settings are `insecure`.
    pub fn check_address(&self, address: SocketAddr) -> Result<(), Error> {
        let lacking = match (&self.tls_cert, &self.token_file) {
            (Some(_), Some(_)) => return Ok(()),
            (Some(_), None) => "a token (token-file)",
            (None, Some(_)) => "TLS (tls-cert and tls-key)",
            (None, None) => "TLS (tls-cert and tls-key) and a token (token-file)",
        };
        require!(
            self.insecure || address.ip().to_canonical().is_loopback(),
            "listen",
            "{address} is beyond loopback, so the server needs {lacking}: if a mesh or proxy does that work, \
             set insecure"
        );
        Ok(())
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let size = |bytes: usize| ByteSize(bytes as u64);
        require!(
            (1 << 20..=MAX_MESSAGE_BYTES).contains(&self.max_message_size),
            "max-message-size",
            "max-message-size is {}, but must be from 1 MiB to 1 GiB",
            size(self.max_message_size)
        );
        let per_connection = self.max_streams_per_connection;
        for (name, count) in [
            ("max-streams", self.max_streams),
            ("max-connections", self.max_connections),
            ("max-streams-per-connection", per_connection),
        ] {
            require!(count > 0, name, "{name} is 0, but must be at least 1");
        }
        for (name, time) in [
            ("stall-timeout", self.stall_timeout),
            ("idle-timeout", self.idle_timeout),
            (
                "max-connection-age",
                self.max_connection_age.unwrap_or(YEAR),
            ),
        ] {
            require!(!time.is_zero(), name, "{name} is 0, but must be above that");
            require!(
                time <= YEAR,
                name,
                "{name} is {time:?}, but may be at most a year"
            );
        }
        if let (Some(all), Some(part)) = (self.max_memory, self.long_row_memory) {
            let all = size(all);
            let part = size(part);
            require!(
                part <= all,
                "long-row-memory",
                "long-row-memory is {part}, but max-memory is only {all}"
            );
        }
        require!(
            self.tls_cert.is_some() == self.tls_key.is_some(),
            "tls-key",
            "tls-cert and tls-key need each other"
        );
        Ok(())
    }

    /// The most that the process holds with so many workers.
    pub(super) fn memory_bound(&self, threads: usize) -> u64 {
        const KIB: u64 = 1 << 10;
        const MIB: u64 = 1 << 20;
        let message = self.max_message_size as u64;
        let terms = [
            self.long_row_bytes() as u64,
            self.chunk_bytes() as u64,
            32 * MIB,
            u64::from(self.max_streams) * 128 * KIB,
            u64::from(self.max_connections) * 512 * KIB,
            // Scratch space for the longest rows and conditions. It also covers decoding a request of up to half
            // the message size, which takes up to 16 times its bytes.
            threads as u64 * (16 * message + 16 * MIB),
            // Larger requests, of which two are decoded at a time.
            64 * message,
        ];
        terms.into_iter().fold(0, u64::saturating_add)
    }

    pub(super) fn long_row_bytes(&self) -> usize {
        let most = self.max_memory.map_or(usize::MAX, |all| all / 8 * 5);
        self.long_row_memory
            .unwrap_or(self.max_message_size.saturating_mul(80).min(most))
    }

    pub(super) fn chunk_bytes(&self) -> usize {
        self.max_memory
            .map_or(DEFAULT_CHUNK_MEMORY, |all| all - self.long_row_bytes())
    }
}
