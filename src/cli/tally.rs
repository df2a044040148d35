//! `yates deal` with `--average` or `--frequency`.

use std::io::{BufWriter, Write};
use std::sync::Arc;

use anyhow::Context;

use super::progress::Progress;
use super::say::warn_of;
use super::shared::{Format, Shared};
use super::summary::summary;
use super::write::open_output;
use crate::Tally;
use crate::cards::tally::{Counted, Counting};
use crate::cards::{DealSpec, TallySpec};
use crate::error::require;
use crate::grpc::proto::{DealRequest, TallyRequest};
use crate::job::TallyJob;
use crate::output::TallyReport;
use crate::rows::{Quota, Source};
use crate::run::Driver;

/// `spec`, `condition` and `tally` ask a server for the same job.
pub(super) fn run(
    job: TallyJob,
    spec: DealSpec,
    condition: Option<String>,
    tally: TallySpec,
    shared: &Shared,
) -> anyhow::Result<()> {
    let format = shared.format()?;
    require!(
        matches!(format, Format::Text | Format::Jsonl | Format::Csv),
        "format",
        "format is {}, but a tally is written as text, jsonl or csv",
        format.name()
    );
    let TallyJob { deals, stage, mut counted, warnings } = job;
    warn_of(&warnings);
    counted.quota = counted.quota.patient();
    let (origin, selects) = (deals.origin(), counted.quota.selects());
    let (mut destination, failure) = open_output(shared.output())?;
    shared.keys.announce(origin, shared.seed);
    let tally = match &shared.remote.server {
        None => count_here(stage, counted, shared.threads)?,
        Some(url) => {
            let deals = DealRequest::of(
                DealSpec { chance: origin.chance(), ..spec },
                condition,
                counted.quota.open_span(),
            );
            count_there(url, TallyRequest::of(deals, tally), counted.quota, shared)?
        }
    };

    let (report, mut out) = (TallyReport { tally: &tally, origin }, BufWriter::new(destination.writer()));
    let written = match format {
        Format::Jsonl => report.jsonl(&mut out),
        Format::Csv => report.csv(&mut out),
        _ if selects => {
            report.text(&summary(tally.tried, tally.matched), shared.writes_to_terminal(), &mut out)
        }
        _ => report.text(
            &format!("tried {0} deals, {0} matched", tally.tried),
            shared.writes_to_terminal(),
            &mut out,
        ),
    };
    written.and_then(|()| out.flush()).context(failure.clone())?;
    drop(out);
    destination.finish().context(failure)
}

fn count_here(stage: Counting, counted: Counted, threads: Option<usize>) -> anyhow::Result<Tally> {
    let (progress, indexes) = (Progress::of(&counted.quota, true), counted.quota.rest());
    let mut driver = Driver::on_threads(Arc::new(stage), counted, indexes, threads)?;
    while driver.advance_blocking()? {
        progress.follow(&driver.progress().quota);
    }
    Ok(driver.progress().tally.clone())
}

fn count_there(url: &str, request: TallyRequest, mut quota: Quota, shared: &Shared) -> anyhow::Result<Tally> {
    let (mut call, progress, mut tally) =
        (shared.remote.call(url, request)?, Progress::of(&quota, true), Tally::default());
    while let Some(message) = call.message(quota.next())? {
        tally = message.tally().expect("the client has checked it");
        quota.follow(message.next_start(), tally.matched)?;
        progress.follow(&quota);
    }
    Ok(tally)
}
