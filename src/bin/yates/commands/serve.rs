//! `yates serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use bytesize::ByteSize;
use humantime::Duration;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing::level_filters::LevelFilter;
use yates::Error;
use yates::grpc::server::{Config, Server};
use yates_input::refusal;

use crate::flags::number::{duration, whole};
use crate::log_queue::LogQueue;
use crate::say::{is_quiet, start_logging};

/// How long the log's last lines may delay the exit.
const LOG_PATIENCE: std::time::Duration = std::time::Duration::from_millis(500);

/// Stream permutations, deals and tallies to gRPC clients
#[derive(clap::Args)]
#[command(after_help = ABOUT, mut_args = with_variable)]
pub(crate) struct Args {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    listen: String,
    /// The most worker threads [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    /// Serve Prometheus metrics at http://ADDRESS/metrics, and a liveness check at /healthz
    #[arg(long, value_name = "ADDRESS")]
    metrics_listen: Option<String>,
    /// off, error, warn, info or debug; info logs each request
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// Lines for people, or one JSON object to a line
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "text",
        ignore_case = true
    )]
    log_format: LogFormat,
    /// Refuse requests for seeded rows, which are predictable
    #[arg(long, value_parser = clap::builder::BoolishValueParser::new())]
    secret_only: bool,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

const ABOUT: &str = "\
Example:
  yates serve &
  yates permute 52 -n 1e6 --server localhost:50051 -o rows.npy

Every flag but --quiet is also a variable: --max-streams is YATES_MAX_STREAMS.
Write times as 500ms, 30s or 5m, and sizes as 64MiB.";

fn with_variable(flag: clap::Arg) -> clap::Arg {
    let name = format!("YATES_{}", flag.get_id().as_str().to_uppercase());
    flag.env(name).hide_env(true)
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl LogFormat {
    fn line(self, level: &str, message: &str) -> String {
        match self {
            Self::Text => format!("{message}\n"),
            Self::Json => format!(
                "{}\n",
                serde_json::json!({ "level": level, "message": message })
            ),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Access (SIGHUP reads the files again)")]
struct AccessFlags {
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require a bearer token from this file, which has one on each line. Health checks need none
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Listen beyond loopback without TLS or a token, behind a mesh or proxy that does their work
    #[arg(long, value_parser = clap::builder::BoolishValueParser::new())]
    insecure: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// The most open calls; more get RESOURCE_EXHAUSTED
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Config::default().max_streams, value_parser = whole::<u32>)]
    max_streams: u32,
    /// The most open connections; more are closed at once. Keep it below ulimit -n
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Config::default().max_connections, value_parser = whole::<u32>)]
    max_connections: u32,
    /// The most HTTP/2 streams on one connection; more wait in the client
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Config::default().max_streams_per_connection, value_parser = whole::<u32>)]
    max_streams_per_connection: u32,
    /// The largest request or response message, from 1MiB to 1GiB. Above 4MiB, clients other than ours must raise their limit too
    #[arg(long, value_name = "SIZE")]
    #[arg(default_value_t = ByteSize(Config::default().max_message_size as u64))]
    max_message_size: ByteSize,
    /// Memory that all streams share for rows and requests [default: --long-row-memory plus 192MiB]
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<ByteSize>,
    /// The part of --max-memory for long rows and large requests [default: 80 × --max-message-size, but at most 5/8 of --max-memory]
    #[arg(long, value_name = "SIZE")]
    long_row_memory: Option<ByteSize>,
    /// The most rows or deals that one call may get [default: no limit]
    #[arg(long, value_name = "N", value_parser = whole::<u64>)]
    max_rows: Option<u64>,
    /// The most deals that one call may try, matching or not [default: no limit]
    #[arg(long, value_name = "N", value_parser = whole::<u64>)]
    max_tries: Option<u64>,
    /// Reset a stream whose client takes no message for this long
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = Config::default().stall_timeout.into(), value_parser = time)]
    stall_timeout: Duration,
    /// Close a connection that has had no stream for this long
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = Config::default().idle_timeout.into(), value_parser = time)]
    idle_timeout: Duration,
    /// Ask each connection's client to reconnect after about this long, so that a balancer can move it; open streams go on [default: never]
    #[arg(long, value_name = "TIME", value_parser = time)]
    max_connection_age: Option<Duration>,
    /// How long streams may go on after SIGTERM or Ctrl-C
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = Config::default().grace.into(), value_parser = time)]
    grace: Duration,
}

fn time(text: &str) -> Result<Duration, String> {
    duration(text).map(Duration::from)
}

impl Args {
    fn config(&self) -> Config {
        let Self { access, limits, .. } = self;
        let bytes = |size: ByteSize| usize::try_from(size.0).unwrap_or(usize::MAX);
        let mut config = Config::default();
        config.threads = self.threads;
        config.max_streams = limits.max_streams;
        config.max_connections = limits.max_connections;
        config.max_streams_per_connection = limits.max_streams_per_connection;
        config.max_message_size = bytes(limits.max_message_size);
        config.max_memory = limits.max_memory.map(bytes);
        config.long_row_memory = limits.long_row_memory.map(bytes);
        config.max_rows = limits.max_rows;
        config.max_tries = limits.max_tries;
        config.stall_timeout = limits.stall_timeout.into();
        config.idle_timeout = limits.idle_timeout.into();
        config.max_connection_age = limits.max_connection_age.map(Into::into);
        config.grace = limits.grace.into();
        config.tls_cert = access.tls_cert.clone();
        config.tls_key = access.tls_key.clone();
        config.token_file = access.token_file.clone();
        config.insecure = access.insecure;
        config.secret_only = self.secret_only;
        config
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let format = args.log_format;
    let notice = move |lines| {
        let message = format!("dropped {lines} lines of this log, which was not read in time");
        format.line("WARN", &message)
    };
    let log = LogQueue::start(notice).context("cannot start the log's thread")?;
    start_logging(args.log_level, format == LogFormat::Json, Arc::clone(&log));
    // These come at any log level, since scripts wait for them.
    let announce = |message: String| {
        if !is_quiet() {
            log.push(format.line("INFO", &message));
        }
    };
    let outcome = serve(&args, announce);
    log.wait_until_written(LOG_PATIENCE);
    outcome
}

#[tokio::main]
async fn serve(args: &Args, announce: impl Fn(String)) -> anyhow::Result<()> {
    let mut next_signal = signals()?;
    let config = args.config();
    let addresses = resolve("listen", &args.listen).await?;
    for &address in &addresses {
        config.check_address(address)?;
    }
    let server = Server::new(config)?;
    let listener = bind(&args.listen, &addresses).await?;
    let address = listener.local_addr()?;
    if let Some(address) = &args.metrics_listen {
        let listener = bind(address, &resolve("metrics-listen", address).await?).await?;
        let server = server.clone();
        announce(format!(
            "metrics at http://{}/metrics",
            listener.local_addr()?
        ));
        tokio::spawn(async move { server.serve_metrics(listener).await });
    }
    announce(format!("listening on {address}"));
    let bound = server.memory_bound().div_ceil(1 << 20);
    announce(format!("memory bound: {bound} MiB"));

    let shutdown = CancellationToken::new();
    let obey_signals = async {
        loop {
            match next_signal().await {
                Signal::Reload => match server.reload() {
                    Ok(()) => tracing::info!("read the tokens and the certificate again"),
                    Err(error) => tracing::error!("{error}"),
                },
                Signal::Stop if shutdown.is_cancelled() => server.hurry(),
                Signal::Stop => shutdown.cancel(),
            }
        }
    };
    tokio::select! {
        served = server.serve(listener, shutdown.cancelled()) => served?,
        () = obey_signals => {}
    }
    Ok(())
}

async fn resolve(flag: &'static str, address: &str) -> Result<Vec<SocketAddr>, Error> {
    let resolved = tokio::net::lookup_host(address).await.map_err(|error| {
        refusal!("{flag} is {address:?}, but must be like 127.0.0.1:50051: {error}")
    })?;
    Ok(resolved.collect())
}

async fn bind(address: &str, resolved: &[SocketAddr]) -> anyhow::Result<TcpListener> {
    TcpListener::bind(resolved)
        .await
        .with_context(|| format!("cannot listen on {address}"))
}

enum Signal {
    Stop,
    #[cfg_attr(not(unix), allow(dead_code))]
    Reload,
}

/// Waits for the next SIGTERM, Ctrl-C or SIGHUP. The handlers are in place from this call on.
#[cfg(unix)]
fn signals() -> std::io::Result<impl AsyncFnMut() -> Signal> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => Signal::Stop,
            _ = interrupt.recv() => Signal::Stop,
            _ = hang_up.recv() => Signal::Reload,
        }
    })
}

#[cfg(not(unix))]
fn signals() -> std::io::Result<impl AsyncFnMut() -> Signal> {
    Ok(async || {
        tokio::signal::ctrl_c().await.ok();
        Signal::Stop
    })
}
