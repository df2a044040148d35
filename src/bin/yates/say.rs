//! What the command says beside its data. No line of it shows a key.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Context;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;
use yates_core::text::{redacted, without_keys};

/// Like standard error itself, it belongs to the whole process.
static QUIET: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Relaxed);
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Relaxed)
}

/// Prints a line on standard error. Unlike `eprintln!`, it doesn't panic if that is closed.
pub(crate) fn insist(line: impl Display) {
    writeln!(std::io::stderr(), "{}", without_keys(&line.to_string())).ok();
}

/// Prints a line unless `--quiet` is given.
pub(crate) fn inform(line: impl Display) {
    if !is_quiet() {
        insist(line);
    }
}

pub(crate) fn inform_of(notes: &[String]) {
    notes.iter().for_each(inform);
}

pub(crate) fn warn(warning: impl Display) {
    insist(redacted(&format!("warning: {warning}")));
}

pub(crate) fn warn_of(warnings: &[String]) {
    warnings.iter().for_each(warn);
}

/// Prints a verdict. A reader that leaves early must not turn a failure into a success.
pub(crate) fn print_verdict(report: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the report")
        }
        _ => Ok(()),
    }
}

/// Sends our own log lines, and not those of libraries, to a writer for standard error.
pub(crate) fn start_logging<W>(level: LevelFilter, as_json: bool, writer: W)
where
    W: for<'a> MakeWriter<'a> + Send + Sync + 'static,
{
    let level = if is_quiet() {
        level.min(LevelFilter::WARN)
    } else {
        level
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_ansi(!as_json && std::io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false);
    let lines = if as_json {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.boxed()
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(tracing_subscriber::filter::Targets::new().with_target("yates", level))
        .init();
}
