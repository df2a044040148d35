//! Writing a plan's rows as Parquet. While workers encode some row groups, the next are gathered.

use std::io::BufWriter;

use anyhow::Context;
use parquet::errors::ParquetError;
use rayon::prelude::*;
use yates::request::{Batch, Plan, Progress, Run};

use crate::files::Output;
use crate::flags::output::OutputFlags;
use crate::formats::{Gathering, Parquet, Rows};
use crate::progress_bar::Bar;
use crate::request_file::metadata_of;
use crate::say::{inform_of, warn_of};

/// The packed rows that are encoded at once, unless one group has more.
const ENCODING_BYTES: usize = 64 << 20;

/// The library writes only 8 KiB at a time.
const WRITE_BYTES: usize = 256 << 10;

/// Returns how far the run came.
pub(crate) fn write_parquet(
    plan: &Plan,
    flags: &OutputFlags,
    notes: &[String],
) -> anyhow::Result<Progress> {
    let format = Parquet::new(plan, flags.dtype(), metadata_of(plan)?)?;
    warn_of(plan.warnings());
    let (runner, threads) = flags.runner_in_pool()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.context("cannot start the worker threads")?
        .install(|| {
            let run = plan.run(&runner, |_: &Batch| ())?;
            let mut out = Output::open(flags.path(), plan.origin().key().is_some())?;
            inform_of(notes);
            let group_bytes = format.group_rows() * plan.row_len() * plan.item_bytes();
            let groups_at_once = (ENCODING_BYTES / group_bytes).clamp(1, threads);
            let end = copy(run, &format, groups_at_once, &mut out).map_err(unwrapped)?;
            out.finish()?;
            Ok(end)
        })
}

fn copy(
    run: Run<()>,
    format: &Parquet,
    groups_at_once: usize,
    out: &mut Output,
) -> anyhow::Result<Progress> {
    let bar = Bar::new(true);
    let mut file = format.begin(BufWriter::with_capacity(WRITE_BYTES, out))?;
    let mut gathering = Gathering::new(run, format.group_rows());
    let (mut gathered, mut spare, mut encoded) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let write_and_gather = || {
            for columns in encoded {
                Parquet::append(&mut file, columns)?;
            }
            spare.resize_with(groups_at_once, Rows::default);
            let mut filled = 0;
            while filled < spare.len()
                && gathering.refill(&mut spare[filled], |now| bar.follow(now))?
            {
                filled += 1;
            }
            spare.truncate(filled);
            anyhow::Ok(())
        };
        let encode = || {
            gathered
                .par_iter()
                .map(|rows| format.encode(rows))
                .collect()
        };
        let (written, next): (_, Result<Vec<_>, _>) = rayon::join(write_and_gather, encode);
        written?;
        encoded = next?;
        std::mem::swap(&mut gathered, &mut spare);
        if gathered.is_empty() && encoded.is_empty() {
            file.close()?;
            return Ok(gathering.progress());
        }
    }
}

/// The library wraps the output's errors, and a closed pipe must be known as one.
fn unwrapped(error: anyhow::Error) -> anyhow::Error {
    match error.downcast() {
        Ok(ParquetError::External(cause)) => match cause.downcast::<std::io::Error>() {
            Ok(cause) => (*cause).into(),
            Err(other) => anyhow::anyhow!(other),
        },
        Ok(other) => other.into(),
        Err(other) => other,
    }
}
