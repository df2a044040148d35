//! `yates dealer`.

use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use clap::ArgAction;
use yates::Error;
use yates::dealer::Script;
use yates::request::Runner;

use crate::files::{open_output, read_bytes};
use crate::flags::key::KeyFlags;
use crate::flags::number::whole;
use crate::progress_bar::Bar;
use crate::require::require;
use crate::say::warn_of;

/// Run a script of the bridge program dealer, unchanged and on all cores
#[derive(clap::Args)]
#[command(after_help = ABOUT, args_override_self = true)]
pub(crate) struct Args {
    /// The script [default: standard input]
    script: Option<PathBuf>,
    /// The most deals to try, in place of the script's generate [default: 10000000]
    #[arg(short, long, value_name = "N", value_parser = whole::<u64>)]
    generate: Option<u64>,
    /// The most deals to keep, in place of the script's produce [default: 40 if deals are printed]
    #[arg(short, long, value_name = "N", value_parser = whole::<u64>)]
    produce: Option<u64>,
    /// Fixes the deals, which differ from dealer's [default: drawn, and printed]
    #[arg(short, long, value_name = "SEED", value_parser = seed, allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Switch the closing counts, which are on
    #[arg(short = 'v', action = ArgAction::Count)]
    verbose_switches: u8,
    /// Suppress the output of printpbn
    #[arg(short = 'q')]
    no_pbn: bool,
    /// Say nothing but warnings and errors on standard error
    // It takes the place of the global flag, whose short form has dealer's meaning here.
    #[arg(long, id = "quiet")]
    _quiet: bool,
    /// Write honours in upper case, as they are anyway
    #[arg(short = 'u')]
    _upper_case: bool,
    /// Show progress, as a terminal does anyway
    #[arg(short = 'm')]
    _progress_meter: bool,
    /// Shuffle every deal afresh, as is done anyway
    #[arg(short = '0')]
    _no_swapping: bool,
    /// Print the version
    #[arg(short = 'V')]
    version: bool,
    #[command(flatten)]
    unsupported: Unsupported,
    /// The most threads to use; they never change the output [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    /// Write to this file, which appears only once it is complete [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyFlags,
}

/// The flags of dealer that get an error.
#[derive(clap::Args)]
struct Unsupported {
    #[arg(short = '2', hide = true)]
    two_way: bool,
    #[arg(short = '3', hide = true)]
    three_way: bool,
    #[arg(short = 'e', hide = true)]
    exhaust: bool,
    #[arg(short = 'l', hide = true, num_args = 0..=1)]
    library: Option<Option<String>>,
    #[arg(short = 't', hide = true, num_args = 0..=1)]
    time_limit: Option<Option<String>>,
}

impl Unsupported {
    fn refuse(&self) -> Result<(), Error> {
        let independent = "every deal here is independent of the others";
        for (is_given, flag, purpose, advice) in [
            (
                self.two_way,
                "-2",
                "repeats each deal with east and west swapped",
                independent,
            ),
            (
                self.three_way,
                "-3",
                "repeats each deal with east, south and west in every order",
                independent,
            ),
            (
                self.exhaust,
                "-e",
                "lists every layout of two hands",
                "sample them with -g",
            ),
            (
                self.library.is_some(),
                "-l",
                "reads solved deals from library.dat",
                "there is no solver",
            ),
            (
                self.time_limit.is_some(),
                "-t",
                "stops after some seconds",
                "limit the deals with -g",
            ),
        ] {
            require!(
                !is_given,
                "flag",
                "dealer's {flag} {purpose}, which is not supported: {advice}"
            );
        }
        Ok(())
    }
}

/// As in dealer, a negative seed counts down from 2^64.
fn seed(text: &str) -> Result<u64, String> {
    match text.strip_prefix('-') {
        Some(digits) => whole::<u64>(digits).map(u64::wrapping_neg),
        None => whole(text),
    }
}

const ABOUT: &str = "\
Example:
  echo 'condition hcp(south) >= 15  action average \"partner\" hcp(north)' | yates dealer";

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    args.unsupported.refuse()?;
    if args.version {
        return Ok(writeln!(
            std::io::stdout(),
            "yates {}",
            env!("CARGO_PKG_VERSION")
        )?);
    }
    let began = Instant::now();
    let output = args.output.as_deref().filter(|path| *path != "-");
    let source = read_bytes(
        "script",
        args.script.as_deref().unwrap_or(Path::new("-")),
        Script::MAX_BYTES,
    )?;
    let mut script = Script::parse(&source, &args.keys.chance(args.seed, 0, output)?)?;
    script.set_generate(args.generate.unwrap_or(0));
    script.set_produce(args.produce.unwrap_or(0));
    if args.no_pbn {
        script.suppress_pbn();
    }
    warn_of(script.warnings());
    let runner = Runner::threads(args.threads)?;

    let (mut destination, failure) = open_output(output)?;
    let is_verbose = args.verbose_switches.is_multiple_of(2);
    if !is_verbose {
        args.keys.announce(script.origin(), args.seed);
    }
    let shows_deals = script.prints_deals() && output.is_none() && std::io::stdout().is_terminal();
    let mut write = || {
        let mut out = BufWriter::with_capacity(64 << 10, destination.writer());
        let bar = Bar::new(!shows_deals);
        let end = script.write(&runner, &mut out, move |progress| bar.follow(progress))?;
        if is_verbose {
            writeln!(out, "Generated {} hands", end.tried())?;
            writeln!(out, "Produced {} hands", end.matched())?;
            writeln!(out, "Initial random {}", script.origin())?;
            writeln!(out, "Time needed {:8.3} sec", began.elapsed().as_secs_f64())?;
        }
        out.flush()
    };
    write().and_then(|()| destination.finish()).context(failure)
}
