//! Fetching rows from a server instead of making them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use tracing::level_filters::LevelFilter;

use super::files::{read_text, read_token};
use super::number::duration;
use super::start_logging;
use crate::Error;
use crate::grpc::proto::{DealResponse, PackedRows, PermuteResponse};
use crate::grpc::{Client, Resumable, describe};
use crate::rows::{Chunk, Source, unpack, with_width};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub(super) struct Remote {
    /// Fetch the rows from this server, such as http://127.0.0.1:50051, and resume if the stream breaks
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// Send the bearer token in this file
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

impl Remote {
    /// The chunks of `request`, which asks `url` for the rows of `source` from `start` on.
    pub fn fetch<R: Resumable<Response: Packed>>(
        &self,
        url: &str,
        request: R,
        source: impl Source,
        mut start: u64,
    ) -> anyhow::Result<impl Iterator<Item = anyhow::Result<Chunk>>> {
        start_logging(LevelFilter::WARN);
        let certificate =
            self.ca_cert.as_deref().map(|path| read_text("ca-cert", path, 16 << 20)).transpose()?;
        let builder = Client::builder(url)
            .token(self.token_file.as_deref().map(read_token).transpose()?)
            .ca_certificate(certificate.map(String::into_bytes))
            .retry_for(self.retry_for);
        // The runtime's own thread keeps the connection alive while this one waits for its reader.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let mut messages = runtime.block_on(async { builder.build() })?.call(request);
        Ok(std::iter::from_fn(move || {
            let message =
                runtime.block_on(messages.message()).transpose()?.map_err(|status| match status.code() {
                    tonic::Code::InvalidArgument | tonic::Code::OutOfRange => {
                        Error::invalid("server", status.message()).into()
                    }
                    _ => anyhow!("cannot get row {start} from {url}: {}", describe(&status)),
                });
            Some(message.and_then(|message| {
                let (rows, end, indexes) = message.into_rows();
                let rows = rows.filter(|rows| fits(rows, &source)).unwrap_or_default();
                ensure!(rows.row_length > 0, "{url} sent rows that don't match the request");
                let selected = (rows.data.is_empty() || !indexes.is_empty()).then_some(indexes);
                Ok(Chunk {
                    packed: rows.data.into(),
                    covered: std::mem::replace(&mut start, end)..end,
                    selected,
                })
            }))
        }))
    }
}

fn fits(rows: &PackedRows, source: &impl Source) -> bool {
    let width = source.packed_width();
    let max = with_width!(width, N => rows.data.as_chunks::<N>().0.iter().fold(0, |max, &value| unpack(value).max(max)));
    (rows.row_length as usize, rows.item_bytes as usize) == (source.row_len(), width.bytes())
        && max <= source.max_value()
}
