//! `yates dealer`.

mod boards;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::ArgAction;
use yates::dealer::Script;
use yates::request::{Progress, Runner};
use yates_input::{read_bytes, require};

use self::boards::{BoardFormat, encoder_of, format_of, write_boards};
use crate::files::Output;
use crate::flags::boards::BoardFlags;
use crate::flags::key::KeyFlags;
use crate::flags::number::whole;
use crate::progress_bar::Bar;
use crate::say::{inform, inform_of, warn_of};

/// Run a script written for the bridge program dealer
#[derive(clap::Args)]
#[command(after_help = ABOUT, args_override_self = true)]
pub(crate) struct Args {
    /// The script [default: standard input]
    script: Option<PathBuf>,
    /// The most deals to try [default: the script's generate, or 10000000]
    #[arg(short, long, value_name = "N", value_parser = whole::<u64>)]
    generate: Option<u64>,
    /// The most deals to keep [default: the script's produce, or 40 if deals are printed]
    #[arg(short, long, value_name = "N", value_parser = whole::<u64>)]
    produce: Option<u64>,
    /// Fixes the deals, which differ from dealer's [default: drawn, and printed]
    #[arg(short, long, value_name = "SEED", value_parser = seed, allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Another T gives independent results from the same seed or key [default: 0]
    #[arg(long, value_name = "T", value_parser = whole::<u64>)]
    stream: Option<u64>,
    /// Hide the closing counts. A second -v shows them again
    #[arg(short = 'v', action = ArgAction::Count)]
    verbose_switches: u8,
    /// Suppress the output of printpbn
    #[arg(short = 'q')]
    no_pbn: bool,
    /// Show only warnings and errors on standard error
    // It takes the place of the global flag, whose short form has dealer's meaning here.
    #[arg(long, id = "quiet")]
    _quiet: bool,
    /// No effect: honours are always in upper case
    #[arg(short = 'u')]
    _upper_case: bool,
    /// No effect: a terminal always shows progress
    #[arg(short = 'm')]
    _progress_meter: bool,
    /// No effect: every deal is shuffled afresh
    #[arg(short = '0')]
    _no_swapping: bool,
    /// Print the version
    #[arg(short = 'V')]
    version: bool,
    /// The most threads to use [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write boards instead of what the script prints [default: pbn or lin, if --output ends so]
    #[arg(long, ignore_case = true)]
    format: Option<BoardFormat>,
    #[command(flatten)]
    boards: BoardFlags,
    #[command(flatten)]
    keys: KeyFlags,
}

/// As in dealer, a negative seed counts down from 2^64.
fn seed(text: &str) -> Result<u64, String> {
    match text.strip_prefix('-') {
        Some(digits) => whole::<u64>(digits).map(u64::wrapping_neg),
        None => whole(text),
    }
}

const ABOUT: &str = "\
Examples:
  echo 'condition hcp(south) >= 15  action average hcp(north)' | yates dealer
  yates dealer stayman.dlr -p 16 --format pbn -o lesson.pbn";

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    if args.version {
        let version = env!("CARGO_PKG_VERSION");
        return Ok(writeln!(io::stdout(), "yates {version}")?);
    }
    let began = Instant::now();
    let output = args.output.as_deref().filter(|path| *path != "-");
    let path = args.script.as_deref().unwrap_or(Path::new("-"));
    let source = read_bytes("script", path, Script::MAX_BYTES)?;
    let chance = args.keys.chance(args.seed, args.stream.unwrap_or(0))?;
    let mut script = Script::parse(&source, &chance)?;
    // As in dealer, a flag of 0 leaves the script's number.
    let unless_zero = |flag: Option<u64>| flag.filter(|&deals| deals > 0);
    script.generate = unless_zero(args.generate).unwrap_or(script.generate);
    script.produce = unless_zero(args.produce).unwrap_or(script.produce);
    if args.no_pbn {
        script.suppress_pbn();
    }
    let format = args.format.or_else(|| format_of(output?, &script));
    require!(
        format.is_some() || !args.boards.are_given(),
        "--first-board, --dealer, --vulnerable, --event and --date show only in boards: add --format pbn, lin or text"
    );
    if let Some(first) = args.boards.later_first_board() {
        require!(
            args.keys.key_file.is_none() || args.stream.is_some(),
            "boards from {first} could get the same cards as boards from 1: for new cards, give another \
             --stream. To only renumber them, give --stream 0"
        );
    }
    warn_of(script.plan().warnings());
    let on_terminal = output.is_none() && io::stdout().is_terminal();
    let encoder = format
        .map(|format| encoder_of(format, &script, args.boards, on_terminal))
        .transpose()?;
    let runner = Runner::threads(args.threads)?;

    let origin = script.plan().origin();
    let mut destination = Output::open(output, origin.key().is_some())?;
    let is_verbose = args.verbose_switches.is_multiple_of(2);
    if is_verbose {
        // The closing counts have the seed or the commitment.
        inform_of(args.keys.salt_note(origin).as_slice());
    } else {
        inform_of(&args.keys.notes(origin, args.seed));
    }
    let closing_counts = |end: Progress| {
        let (tried, matched) = (end.tried(), end.matched());
        let seconds = began.elapsed().as_secs_f64();
        format!(
            "Generated {tried} hands\nProduced {matched} hands\nInitial random {origin}\nTime needed {seconds:8.3} sec"
        )
    };
    let mut out = BufWriter::with_capacity(64 << 10, &mut destination);
    if let Some(encoder) = &encoder {
        let end = write_boards(&script, &runner, &**encoder, &mut out, on_terminal)?;
        if is_verbose {
            inform(closing_counts(end));
        }
        // A file of boards has no closing counts that would show that some are missing.
        let (tried, matched, wanted) = (end.tried(), end.matched(), script.produce);
        anyhow::ensure!(
            matched >= wanted,
            "{tried} deals gave only {matched} of the {wanted} boards: try more with generate or -g"
        );
    } else {
        let bar = Bar::new(!(script.prints_deals() && on_terminal));
        let end = script.write(&runner, &mut out, move |progress| bar.follow(progress))?;
        if is_verbose {
            writeln!(out, "{}", closing_counts(end))?;
        }
    }
    out.flush()?;
    drop(out);
    Ok(destination.finish()?)
}
