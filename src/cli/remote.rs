//! Fetching rows from a server instead of making them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use tokio::runtime::Runtime;
use tonic::Code;
use tracing::level_filters::LevelFilter;

use super::number::duration;
use super::say::start_logging;
use super::supply::Supply;
use crate::Error;
use crate::files::{read_text, read_tokens};
use crate::grpc::proto::{DealResponse, PackedRows, PermuteResponse};
use crate::grpc::{Client, Messages, Resumable, describe};
use crate::rows::{Batch, Encoder, Quota, Source, Width};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub(super) struct Remote {
    /// Fetch the rows from this server, such as http://127.0.0.1:50051, and resume if the stream breaks
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// Send the first bearer token in this file
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// Trust the PEM certificates in this file for https [default: the system's]
    #[arg(long, value_name = "FILE", requires = "server")]
    ca_cert: Option<PathBuf>,
    /// How long to keep trying without a message
    #[arg(long, value_name = "TIME", default_value = "30s", requires = "server", value_parser = duration)]
    retry_for: Duration,
}

/// A message in the packed encoding.
pub(super) trait Packed {
    /// The rows, the index after them, and the indexes that a condition selected.
    fn into_rows(self) -> (Option<PackedRows>, u64, Vec<u64>);
}

impl Packed for PermuteResponse {
    fn into_rows(self) -> (Option<PackedRows>, u64, Vec<u64>) {
        let end = self.start() + u64::from(self.count);
        (self.packed, end, Vec::new())
    }
}

impl Packed for DealResponse {
    fn into_rows(self) -> (Option<PackedRows>, u64, Vec<u64>) {
        let end = self.next_start();
        (self.packed, end, self.indexes)
    }
}

/// The messages of one request, for a reader that blocks.
pub(super) struct Call<R: Resumable> {
    url: String,
    messages: Messages<R>,
    runtime: Runtime,
}

impl<R: Resumable> Call<R> {
    /// `index` is the next one that is owed, for an error.
    pub fn message(&mut self, index: u64) -> anyhow::Result<Option<R::Response>> {
        self.runtime.block_on(self.messages.message()).map_err(|status| match status.code() {
            Code::InvalidArgument | Code::OutOfRange => Error::invalid("server", status.message()).into(),
            _ => anyhow!("cannot get row {index} from {}: {}", self.url, describe(&status)),
        })
    }
}

impl Remote {
    pub fn call<R: Resumable>(&self, url: &str, request: R) -> anyhow::Result<Call<R>> {
        start_logging(LevelFilter::WARN, false);
        let certificate =
            self.ca_cert.as_deref().map(|path| read_text("ca-cert", path, 16 << 20)).transpose()?;
        let tokens = self.token_file.as_deref().map(read_tokens).transpose()?;
        let builder = Client::builder(url)
            .token(tokens.into_iter().flatten().next())
            .ca_certificate(certificate.map(String::into_bytes))
            .retry_for(self.retry_for);
        // On one thread, rows stay in its cache. A connection that lapses behind a slow reader is resumed.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let messages = runtime.block_on(async { builder.build() })?.call(request);
        Ok(Call { url: url.into(), messages, runtime })
    }

    /// The rows of `request`, which asks `url` for what `source` and `quota` would give here.
    pub fn fetch<R: Resumable<Response: Packed>, S: Source>(
        &self,
        url: &str,
        request: R,
        source: S,
        quota: Quota,
        encoder: Arc<dyn Encoder>,
    ) -> anyhow::Result<Fetch<R, S>> {
        let (call, start) = (self.call(url, request)?, quota.start());
        Ok(Fetch { call, source, quota, encoder, rows: PackedRows::default(), start, indexes: Vec::new() })
    }
}

pub(super) struct Fetch<R: Resumable, S> {
    call: Call<R>,
    source: S,
    quota: Quota,
    encoder: Arc<dyn Encoder>,
    /// The last message's rows, its first index, and the indexes that a condition selected.
    rows: PackedRows,
    start: u64,
    indexes: Vec<u64>,
}

impl<R: Resumable<Response: Packed>, S: Source> Supply for Fetch<R, S> {
    fn advance(&mut self) -> anyhow::Result<bool> {
        // Letting go of the last rows first lets the connection reuse their memory.
        (self.start, self.rows) = (self.quota.next(), PackedRows::default());
        let Some(message) = self.call.message(self.start)? else {
            return Ok(self.quota.finish().map(|()| false)?);
        };
        let (rows, end, indexes) = message.into_rows();
        (self.rows, self.indexes) = (rows.unwrap_or_default(), indexes);
        ensure!(fits(&self.rows, &self.source), "{} sent rows that don't match the request", self.call.url);
        self.quota.admit(self.start..end, self.quota.selects().then_some(&self.indexes))?;
        Ok(true)
    }

    fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let selected = self.quota.selects().then_some(&self.indexes[..]);
        let batch = Batch { packed: &self.rows.data, covered: self.start..self.quota.next(), selected };
        self.encoder.encode(&batch, self.quota.delivered() - batch.len(), out)
    }

    fn quota(&self) -> &Quota {
        &self.quota
    }
}

fn fits(rows: &PackedRows, source: &impl Source) -> bool {
    let (width, data) = (source.packed_width(), &rows.data);
    // Each width keeps its own type, so that the compiler compares many values at once.
    let highest = match width {
        Width::One => data.iter().fold(0, |max, &value| value.max(max)).into(),
        Width::Two => {
            data.as_chunks().0.iter().fold(0, |max, &value| u16::from_le_bytes(value).max(max)).into()
        }
        _ => data.as_chunks().0.iter().fold(0, |max, &value| u32::from_le_bytes(value).max(max)),
    };
    (rows.row_length as usize, rows.item_bytes as usize) == (source.row_len(), width.bytes())
        && highest <= source.max_value()
}
