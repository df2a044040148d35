//! `yates serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use bytesize::ByteSize;
use clap::value_parser;
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;

use super::files::read_token;
use super::number::{duration, whole};
use super::{note, start_logging};
use crate::Error;
use crate::batch::Workers;
use crate::error::require;
use crate::grpc::server::{Limits, Server, tls_acceptor};

/// Run the gRPC server
#[derive(clap::Args)]
pub(super) struct Args {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "YATES_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    listen: String,
    /// Worker threads [default: one for each CPU]
    #[arg(long, env = "YATES_THREADS", value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    /// Serve Prometheus metrics at http://ADDRESS/metrics
    #[arg(long, env = "YATES_METRICS_LISTEN", value_name = "ADDRESS")]
    metrics_listen: Option<String>,
    /// off, error, warn, info or debug; info logs each request
    #[arg(long, env = "YATES_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Access")]
struct AccessFlags {
    /// Serve TLS with this PEM certificate chain
    #[arg(long, env = "YATES_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "YATES_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require the bearer token in this file for everything but health
    #[arg(long, env = "YATES_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// Open Permute and Deal streams; more get RESOURCE_EXHAUSTED
    #[arg(long, env = "YATES_MAX_STREAMS", value_name = "N", default_value = "512", value_parser = value_parser!(u32).range(1..))]
    max_streams: u32,
    /// Open connections; more are closed at once
    #[arg(long, env = "YATES_MAX_CONNECTIONS", value_name = "N", default_value = "1000", value_parser = value_parser!(u32).range(1..))]
    max_connections: u32,
    /// Streams of any kind on one connection; more wait in the client
    #[arg(long, env = "YATES_MAX_STREAMS_PER_CONNECTION", value_name = "N", default_value = "256", value_parser = value_parser!(u32).range(1..))]
    max_streams_per_connection: u32,
    /// The largest request or response message, from 1MiB to 1GiB
    #[arg(long, env = "YATES_MAX_MESSAGE_SIZE", value_name = "SIZE", default_value = "4MiB")]
    max_message_size: ByteSize,
    /// Memory shared by the streams whose rows are above 256KiB [default: 80 × the message size]
    #[arg(long, env = "YATES_LONG_ROW_MEMORY", value_name = "SIZE")]
    long_row_memory: Option<ByteSize>,
    /// The rows that one request may ask for [default: no limit]
    #[arg(long, env = "YATES_MAX_ROWS", value_name = "N", value_parser = whole::<u64>)]
    max_rows: Option<u64>,
    /// Reset a stream whose client takes no message for this long
    #[arg(long, env = "YATES_STALL_TIMEOUT", value_name = "TIME", default_value = "5m", value_parser = duration)]
    stall_timeout: Duration,
    /// Close a connection that has had no stream for this long
    #[arg(long, env = "YATES_IDLE_TIMEOUT", value_name = "TIME", default_value = "1m", value_parser = duration)]
    idle_timeout: Duration,
    /// How long streams may go on after SIGTERM or Ctrl-C
    #[arg(long, env = "YATES_GRACE", value_name = "TIME", default_value = "10s", value_parser = duration)]
    grace: Duration,
}

impl LimitFlags {
    fn validate(self) -> Result<Limits, Error> {
        let message = self.max_message_size;
        require!(
            (ByteSize::mib(1)..=ByteSize::gib(1)).contains(&message),
            "max-message-size",
            "max-message-size is {message}, but must be from 1 MiB to 1 GiB"
        );
        for (flag, timeout) in [("stall-timeout", self.stall_timeout), ("idle-timeout", self.idle_timeout)] {
            require!(!timeout.is_zero(), flag, "{flag} is 0, but must be above that");
        }
        Ok(Limits {
            streams: self.max_streams,
            connections: self.max_connections,
            streams_per_connection: self.max_streams_per_connection,
            message_bytes: message.0 as usize,
            long_row_bytes: usize::try_from(self.long_row_memory.unwrap_or(message * 80u64).0)
                .unwrap_or(usize::MAX),
            rows: self.max_rows,
            stall: self.stall_timeout,
            idle: self.idle_timeout,
            grace: self.grace,
        })
    }
}

#[tokio::main]
pub(super) async fn run(args: Args) -> anyhow::Result<()> {
    start_logging(args.log_level);
    let AccessFlags { tls_cert, tls_key, token_file } = args.access;
    let signal = shutdown_signal()?;
    let server = Server {
        limits: args.limits.validate()?,
        workers: Workers::new(args.threads)?,
        tls: tls_cert.zip(tls_key).map(|(certificate, key)| tls_acceptor(&certificate, &key)).transpose()?,
        token: token_file.as_deref().map(read_token).transpose()?,
        listener: bind("listen", &args.listen).await?,
        metrics_listener: match &args.metrics_listen {
            Some(address) => Some(bind("metrics-listen", address).await?),
            None => None,
        },
    };
    let address = server.listener.local_addr()?;
    for (lacking, remedy) in [
        (server.tls.is_none(), "TLS: add --tls-cert and --tls-key"),
        (server.token.is_none(), "a token: add --token-file"),
    ] {
        if lacking && !address.ip().is_loopback() {
            tracing::warn!("{address} is open beyond loopback without {remedy}");
        }
    }
    if let Some(listener) = &server.metrics_listener {
        note(format_args!("metrics at http://{}/metrics", listener.local_addr()?));
    }
    note(format_args!("listening on {address}"));
    server.run(signal).await;
    Ok(())
}

async fn bind(flag: &'static str, address: &str) -> anyhow::Result<TcpListener> {
    let resolved = tokio::net::lookup_host(address).await.map_err(|error| {
        Error::invalid(flag, format!("{flag} is {address:?}, but must be like 127.0.0.1:50051: {error}"))
    })?;
    TcpListener::bind(&*Vec::from_iter(resolved)).await.with_context(|| format!("cannot listen on {address}"))
}

/// Waits for the next SIGTERM or Ctrl-C. The handlers are in place from this call on.
#[cfg(unix)]
fn shutdown_signal() -> std::io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn shutdown_signal() -> std::io::Result<impl AsyncFnMut()> {
    Ok(async || drop(tokio::signal::ctrl_c().await))
}
