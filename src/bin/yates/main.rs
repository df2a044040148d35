//! The `yates` command: flags, files and formats around the library's public requests.

mod commands;
mod deck_file;
mod files;
mod flags;
mod formats;
mod log_queue;
mod progress_bar;
mod request_file;
mod say;
mod summary;
mod write;
mod write_parquet;
mod write_tally;

use std::io::ErrorKind;
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser, Subcommand};
use yates::Error;
use yates_core::text::redacted;

use self::commands::{announce, deal, dealer, key, permute, serve, shell, shuffle, verify};
use self::say::insist;

/// Fair, reproducible random permutations and card deals, by the million.
#[derive(Parser)]
#[command(version, long_version = LONG_VERSION.as_str(), max_term_width = 110, after_help = ABOUT)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Show only warnings and errors on standard error. This also hides a drawn seed
    #[arg(short, long, global = true, display_order = 900)]
    quiet: bool,
}

static LONG_VERSION: LazyLock<String> = LazyLock::new(|| {
    format!(
        "{}\nstream formats: 1 (xoshiro256++), 2 (ChaCha20)\nvector back end: {}",
        env!("CARGO_PKG_VERSION"),
        yates::vector_backend().unwrap_or("none")
    )
});

const ABOUT: &str = "\
Examples:
  yates serve                                      serve on 127.0.0.1:50051
  yates permute 52 -n 1e6 --seed 1 -o rows.npy     a million shuffles
  yates deal holdem --players 6                    a hand of poker
  yates deal --help                                the flags of one command

Exit status: 0 if done, 1 for a failure, and 2 for bad usage or input.";

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Permute(permute::Args),
    Deal(deal::Args),
    Shuffle(shuffle::Args),
    Dealer(dealer::Args),
    Announce(announce::Args),
    Run(commands::run::Args),
    Verify(verify::Args),
    Key(key::Args),
    Audit(commands::audit::Args),
    Completions(shell::Completions),
    /// Print the man page; read it with: yates man | man -l -
    Man,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error),
    };
    say::set_quiet(cli.quiet);
    run(cli.command).unwrap_or_else(report)
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(args) => serve::run(args)?,
        Command::Permute(args) => permute::run(args)?,
        Command::Deal(args) => deal::run(args)?,
        Command::Shuffle(args) => shuffle::run(args)?,
        Command::Dealer(args) => dealer::run(args)?,
        Command::Announce(args) => announce::run(args, Cli::command())?,
        Command::Run(args) => commands::run::run(args)?,
        Command::Verify(args) => return verify::run(args),
        Command::Key(args) => key::run(args)?,
        Command::Audit(args) => return commands::audit::run(args),
        Command::Completions(args) => shell::print_completions(args, Cli::command())?,
        Command::Man => shell::print_man_page(Cli::command())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn report_usage(error: &clap::Error) -> ExitCode {
    if let Some(hint) = flags::foreign::hint_for(error) {
        insist(format_args!("error: {hint}"));
        return ExitCode::from(2);
    }
    // clap quotes what it can't use, which might be a key.
    let message = redacted(&error.to_string());
    if message == error.to_string() {
        error.exit();
    }
    insist(format_args!(
        "{message}\nA key is never an argument: put it in a file, and use --key-file."
    ));
    ExitCode::from(2)
}

fn report(error: anyhow::Error) -> ExitCode {
    // `announce` parses a line of its own.
    if let Some(error) = error.downcast_ref() {
        return report_usage(error);
    }
    // The reader has all that it wants, as with `| head`.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    // This kind is redacted already, but for a digest that it is meant to show.
    if let Some(refusal @ Error::Invalid { .. }) = error.downcast_ref() {
        insist(format_args!("error: {refusal}"));
        return ExitCode::from(2);
    }
    insist(redacted(&format!("error: {error:#}")));
    ExitCode::FAILURE
}
