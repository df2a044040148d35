//! Counting a plan's tally, and writing it out.

use std::io::{BufWriter, Write};

use yates::request::{Plan, TallyRun};
use yates::{Error, Tally};
use yates_input::require;

use crate::files::Output;
use crate::flags::output::{OutputFlags, OutputFormat};
use crate::formats::TallyReport;
use crate::progress_bar::Bar;
use crate::say::{inform_of, warn_of};

pub(crate) fn write_tally(
    plan: &Plan,
    flags: &OutputFlags,
    notes: &[String],
) -> anyhow::Result<()> {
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
    let mut destination = Output::open(flags.path(), plan.origin().key().is_some())?;
    inform_of(notes);
    let tally = with_progress_bar(run)?;

    let report = TallyReport {
        tally: &tally,
        plan,
    };
    if format != OutputFormat::Text {
        inform_of(&report.lines_of_unseen());
    }
    let mut out = BufWriter::new(&mut destination);
    match format {
        OutputFormat::Jsonl => report.jsonl(&mut out)?,
        OutputFormat::Csv => report.csv(flags.header().unwrap_or(true), &mut out)?,
        _ => report.text(flags.writes_to_terminal(), &mut out)?,
    }
    out.flush()?;
    drop(out);
    Ok(destination.finish()?)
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
