//! The command line: flags, progress and exit status.

mod audit;
mod board_flags;
mod deal;
mod deal_flags;
mod dealer;
mod key;
mod number;
mod permute;
mod progress;
mod remote;
mod serve;
mod shared;
mod strata;
mod summary;
mod supply;
mod tally;
mod verify;
mod write;

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::Parser;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::prelude::*;

use crate::Error;
use crate::error::without_keys;

/// Fair, reproducible random permutations and card deals, by the million.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
#[allow(clippy::large_enum_variant, reason = "there is only one")]
enum Command {
    Permute(permute::Args),
    Deal(deal::Args),
    Dealer(dealer::Args),
    Key(key::Args),
    Verify(verify::Args),
    Audit(audit::Args),
    Serve(serve::Args),
}

/// Runs the `yates` binary. Not part of the library's interface.
pub fn main() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        // clap quotes what it can't use, which might be a key.
        Err(error) if without_keys(&error.to_string()) != error.to_string() => {
            note(format_args!("{error}\nA key is never an argument: put it in a file, and use --key-file."));
            return ExitCode::from(2);
        }
        Err(error) => error.exit(),
    };
    let outcome = match command {
        Command::Dealer(args) => dealer::run(args).map(|()| ExitCode::SUCCESS),
        Command::Key(args) => key::run(args).map(|()| ExitCode::SUCCESS),
        Command::Verify(args) => verify::run(args),
        Command::Permute(args) => permute::run(args).map(|()| ExitCode::SUCCESS),
        Command::Deal(args) => deal::run(args).map(|()| ExitCode::SUCCESS),
        Command::Audit(args) => audit::run(args),
        Command::Serve(args) => serve::run(args).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(report)
}

fn report(error: anyhow::Error) -> ExitCode {
    // The reader has all that it wants, as with `| head`.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    note(format_args!("error: {error:#}"));
    ExitCode::from(if matches!(error.downcast_ref(), Some(Error::Invalid { .. })) { 2 } else { 1 })
}

/// Prints a line on standard error, without any key. Unlike `eprintln!`, it doesn't panic if that is closed.
fn note(line: std::fmt::Arguments) {
    writeln!(std::io::stderr(), "{}", without_keys(&line.to_string())).ok();
}

/// Prints a verdict. A reader that leaves early must not turn a failure into a success.
fn print_verdict(report: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ => Ok(()),
    }
}

fn warn_of(warnings: &[String]) {
    for warning in warnings {
        note(format_args!("warning: {warning}"));
    }
}

/// Sends our own log lines, and not those of libraries, to standard error.
fn start_logging(level: LevelFilter, as_json: bool) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(!as_json && std::io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false);
    let lines = if as_json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    tracing_subscriber::registry()
        .with(lines)
        .with(tracing_subscriber::filter::Targets::new().with_target("yates", level))
        .init();
}
