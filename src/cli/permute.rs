//! `yates permute`.

use std::path::PathBuf;
use std::sync::Arc;

use super::number::whole;
use super::shared::{Format, Shared};
use super::strata::read_strata;
use super::write::write;
use crate::Error;
use crate::grpc::proto::PermuteRequest;
use crate::job::Job;
use crate::output::{Lines, Npy};
use crate::permute::PermuteSpec;
use crate::rows::{Encoder, Raw};

/// Write random permutations of 0 to SIZE-1, one to a row
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(super) struct Args {
    /// The number of items, up to 4294967295
    #[arg(value_parser = whole::<u32>)]
    size: u32,
    /// Keep only the first K values of each row [default: SIZE]
    #[arg(long, value_name = "K", value_parser = whole::<u32>)]
    take: Option<u32>,
    /// The lowest value: 1 gives 1 to SIZE
    #[arg(long, value_name = "F", default_value = "0", value_parser = whole::<u32>)]
    first: u32,
    /// Move items only among positions with the same label; the file has one label a line
    #[arg(long, value_name = "FILE")]
    strata: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

const EXAMPLES: &str = "\
Examples:
  yates permute 100 --first 1                      1 to 100 in random order
  yates permute 1e9 --take 10                      10 different numbers below a billion
  yates permute 52 -n 1e6 --seed 42 -o rows.npy    a million rows for numpy";

pub(super) fn run(Args { size, take, first, strata, shared }: Args) -> anyhow::Result<()> {
    let strata = strata.map(|path| read_strata(&path, size)).transpose()?;
    let spec = PermuteSpec { size, take, first, strata, chance: shared.chance()? };
    let job = Job::permute(&spec, shared.span(None))?;
    let rows = &job.source;
    let encoder: Arc<dyn Encoder> = match shared.format()? {
        Format::Text => Arc::new(Lines::text(rows)),
        Format::Csv => Arc::new(Lines::csv(rows, shared.header)?),
        Format::Jsonl => Arc::new(Lines::jsonl(rows)),
        Format::Npy => Arc::new(Npy::new(rows, shared.dtype.unwrap_or_default(), job.quota.wanted())?),
        Format::Raw => Arc::new(Raw),
        format @ (Format::Pbn | Format::Lin) => Err(Error::invalid(
            "format",
            format!("format is {}, which is only for yates deal bridge", format.name()),
        ))?,
    };
    write(job, encoder, &shared, |chance, span| PermuteRequest::of(PermuteSpec { chance, ..spec }, span))
}
