//! Writing a job's rows out in order, with progress and a summary.

use std::io::{BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;

use super::progress::Progress;
use super::remote::Packed;
use super::say::{inform, warn_of};
use super::shared::Shared;
use super::summary::summary;
use super::supply::{Local, Supply};
use crate::grpc::Resumable;
use crate::job::Job;
use crate::output::Destination;
use crate::rows::{Encoder, Source, Span};
use crate::words::Chance;

/// Smaller writes are gathered.
const WRITE_BYTES: usize = 16 << 10;

/// `request` asks a server for the same rows.
pub(super) fn write<R: Resumable<Response: Packed>>(
    job: Job<impl Source>,
    encoder: Arc<dyn Encoder>,
    shared: &Shared,
    request: impl FnOnce(Chance, Span) -> R,
) -> anyhow::Result<()> {
    let Job { source, stage, quota, warnings, .. } = job;
    warn_of(&warnings);
    let (origin, quota) = (source.origin().clone(), quota.patient());
    let mut supply: Box<dyn Supply> = match &shared.remote.server {
        Some(url) => {
            let request = request(origin.chance(), quota.open_span());
            Box::new(shared.remote.fetch(url, request, source, quota, Arc::clone(&encoder))?)
        }
        None => Box::new(Local::new(stage, quota, Arc::clone(&encoder), shared.threads)?),
    };

    let (mut destination, failure) = open_output(shared.output())?;
    shared.keys.announce(&origin, shared.seed);
    let (out, on_terminal) = (destination.writer(), shared.writes_to_terminal());
    if encoder.states_count() && supply.quota().may_fall_short() {
        // The header has to wait for the count.
        let mut spool = tempfile::tempfile().context("cannot make a temporary file")?;
        copy(&mut *supply, &mut spool, on_terminal, "cannot write a temporary file")?;
        out.write_all(&encoder.header(supply.quota().delivered())).context(failure.clone())?;
        spool.rewind().and_then(|()| std::io::copy(&mut spool, out)).context(failure.clone())?;
    } else {
        out.write_all(&encoder.header(supply.quota().wanted())).context(failure.clone())?;
        copy(&mut *supply, out, on_terminal, &failure)?;
    }
    destination.finish().context(failure)?;
    let quota = supply.quota();
    if quota.selects() {
        inform(summary(quota.tried(), quota.delivered()));
    }
    Ok(())
}

/// Also gives what to say if writing fails.
pub(super) fn open_output(path: Option<&Path>) -> anyhow::Result<(Destination, String)> {
    let failure = format!("cannot write {}", path.unwrap_or("to standard output".as_ref()).display());
    Ok((Destination::open(path).context(failure.clone())?, failure))
}

fn copy(
    supply: &mut dyn Supply,
    out: &mut dyn Write,
    on_terminal: bool,
    failure: &str,
) -> anyhow::Result<()> {
    // A search can be silent for long, so it shows its progress even between deals on a terminal.
    let progress = Progress::of(supply.quota(), supply.quota().selects() || !on_terminal);
    let (mut out, mut written) = (BufWriter::with_capacity(WRITE_BYTES, out), 0);
    while supply.advance()? {
        if supply.quota().delivered() > written {
            written = supply.quota().delivered();
            let mut write = || supply.write(&mut out).and_then(|()| out.flush());
            let outcome = if on_terminal { progress.hide_for(write) } else { write() };
            outcome.with_context(|| failure.to_owned())?;
        }
        progress.follow(supply.quota());
    }
    Ok(())
}
