//! `yates deal` with `--average` or `--frequency`.

use std::io::{BufWriter, Write};

use anyhow::Context;
use yates::request::{Plan, TallyRun};
use yates::{Error, Tally};
use yates_input::require;

use crate::files::open_output;
use crate::flags::output::{OutputFlags, OutputFormat};
use crate::formats::TallyReport;
use crate::progress_bar::Bar;
use crate::say::{inform_of, warn_of};
use crate::summary::summary;

pub(super) fn run(plan: &Plan, flags: &OutputFlags, notes: &[String]) -> anyhow::Result<()> {
    let format = flags.format()?;
    require!(
        matches!(
            format,
            OutputFormat::Text | OutputFormat::Jsonl | OutputFormat::Csv
        ),
        "format is {}, but a tally is written as text, jsonl or csv",
        format.name()
    );
    warn_of(plan.warnings());
    let run = plan.tally(&flags.runner()?)?;
    let (mut destination, failure) = open_output(flags.path(), plan.origin().key().is_some())?;
    inform_of(notes);
    let tally = with_progress_bar(run)?;

    let report = TallyReport {
        tally: &tally,
        plan,
    };
    if format != OutputFormat::Text {
        inform_of(&report.lines_of_unseen());
    }
    let mut out = BufWriter::new(destination.writer());
    let written = match format {
        OutputFormat::Jsonl => report.jsonl(&mut out),
        OutputFormat::Csv => report.csv(flags.header().unwrap_or(true), &mut out),
        _ => report.text(
            &first_line(plan, &tally),
            flags.writes_to_terminal(),
            &mut out,
        ),
    };
    written
        .and_then(|()| out.flush())
        .context(failure.clone())?;
    drop(out);
    destination.finish().context(failure)
}

fn with_progress_bar(mut run: TallyRun) -> Result<Tally, Error> {
    let bar = Bar::new(true);
    let mut tally = Tally::default();
    while let Some(so_far) = run.next() {
        tally = so_far?;
        bar.follow(run.progress());
    }
    Ok(tally)
}

fn first_line(plan: &Plan, tally: &Tally) -> String {
    if plan.outlook().is_search() {
        summary(plan, tally.tried, tally.matched)
    } else {
        format!("tried {0} deals, {0} matched", tally.tried)
    }
}
