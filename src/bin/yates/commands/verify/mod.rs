//! `yates verify`.

mod announced;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::Resettable;
use yates::Error;
use yates::boards::Boards;
use yates::request::{Batch, Runner};
use yates_bridge::BoardCheck;
use yates_bridge::reading::Format;
use yates_core::text::without_keys;
use yates_input::{Limits, Lines, cannot_read, open_decoded, read_start, refusal, require};

use self::announced::stated_terms;
use crate::flags::boards::BoardFlags;
use crate::flags::deal::DealFlags;
use crate::flags::key::KeyFlags;
use crate::flags::number::whole;
use crate::say::{print_verdict, warn_of};

const MAX_BOARDS: u64 = 1_000_000;

const LIMITS: Limits = Limits {
    line_bytes: 1 << 20,
    file_bytes: 1 << 30,
};

/// Check that bridge boards were dealt as announced
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = ABOUT, override_usage = USAGE)]
#[command(mut_arg("key_file", |flag| flag.required_unless_present("terms").help(KEY_HELP)))]
#[command(mut_arg("commitment", |flag| flag.required_unless_present("terms")))]
#[command(mut_arg("salt", |flag| flag.requires(Resettable::Reset).help(SALT_HELP)))]
#[command(mut_args = hidden_unless_for_boards)]
pub(crate) struct Args {
    /// The boards, as dealt or as a scoring program wrote them back
    #[arg(value_name = "BOARDS.pbn")]
    file: PathBuf,
    /// The terms that were announced
    #[arg(long, value_name = "FILE", requires = "sha256")]
    #[arg(conflicts_with_all = ["count", "stream", "start", "literal", "DealFlags", "BoardFlags", "commitment", "secure"])]
    terms: Option<PathBuf>,
    /// The hash that was published with the terms
    #[arg(long, value_name = "HEX", requires = "terms")]
    sha256: Option<String>,
    /// Without --terms: how many boards were announced
    #[arg(short = 'n', long, value_name = "N", value_parser = whole::<u64>)]
    #[arg(required_unless_present = "terms")]
    count: Option<u64>,
    /// Without --terms: the stream that was announced
    #[arg(long, value_name = "T", default_value = "0", value_parser = whole::<u64>)]
    stream: u64,
    /// Without --terms: the index of the first deal
    #[arg(long, value_name = "I", default_value = "0", value_parser = whole::<u64>)]
    start: u64,
    /// Without --terms: the boards were dealt with --literal, or by version 0.2.0
    #[arg(long)]
    literal: bool,
    /// The most threads to use [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    #[command(flatten)]
    deals: DealFlags,
    #[command(flatten)]
    boards: BoardFlags,
    #[command(flatten)]
    keys: KeyFlags,
}

const USAGE: &str = "\
yates verify <BOARDS.pbn> --terms <FILE> --sha256 <HEX> --salt <TEXT>
       yates verify <BOARDS.pbn> -n <N> --key-file <FILE> --commitment <HEX>";

const KEY_HELP: &str =
    "The key that was published after play [default: the .key file beside the terms]";

const SALT_HELP: &str = "The salt, spelled as it was announced";

/// Of the flags that it shares with `deal`, these have no use in checking bridge boards.
fn hidden_unless_for_boards(flag: clap::Arg) -> clap::Arg {
    let unused = [
        "secure", "players", "hands", "cards", "deck", "decks", "jokers", "dead", "ranges",
    ];
    let is_unused = unused.contains(&flag.get_id().as_str());
    flag.hide(is_unused)
}

const ABOUT: &str = "\
Example:
  yates verify boards.pbn --terms monday.json --sha256 HEX \\
      --salt \"5 8 21 30 31 44\"

Use the hash that was published before the salt was known. If the boards were
dealt without a terms file, give the published commitment and the flags of
yates deal instead. Nothing is taken on trust from the boards.

Exit status: 0 if the file holds exactly those boards, 1 if any is wrong,
missing or extra, and 2 for bad input, such as the wrong key.";

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let announced = match (&args.terms, &args.sha256, args.count) {
        (Some(path), Some(hash), _) => args.announced_by_file(path, hash)?,
        (_, _, count) => {
            args.announced_by_flags(count.expect("clap requires it without --terms"))?
        }
    };
    let plan = &announced.plan;
    warn_of(plan.warnings());

    let mut check = read_boards(&args.file, announced.boards.clone())?;
    let mut run = plan.run(&Runner::threads(args.threads)?, |_: &Batch| ())?;
    while run.progress().matched() <= MAX_BOARDS && run.next().transpose()?.is_some() {
        for deal in run.batch().rows() {
            check.next_board(deal.bytes);
        }
    }
    let dealt = run.progress().matched();
    let count = announced.count.unwrap_or(dealt);
    require!(
        (1..=MAX_BOARDS).contains(&count),
        "the terms must give from 1 to {MAX_BOARDS} boards to be verified"
    );

    let missing = check.missing();
    let mut faults = check.finish();
    if dealt < count {
        faults.push(format!(
            "these terms give only {dealt} of the {count} boards"
        ));
    }
    let mut report = stated_terms(&announced, count);
    report.push(String::new());
    report.extend(faults.iter().cloned());
    report.push(match faults.len() as u64 {
        0 => format!("Verified: the file holds exactly these {count} boards."),
        // Each board that is missing is one fault, so there is no other.
        all if all == missing && missing < count => format!(
            "Incomplete: the {} boards in the file are right, but it lacks {missing} of the {count}.",
            count - missing
        ),
        _ => format!("NOT verified: the file doesn't hold exactly these {count} boards."),
    });
    print_verdict(&without_keys(&(report.join("\n") + "\n")))?;
    Ok(u8::from(!faults.is_empty()).into())
}

fn read_boards(file: &Path, boards: Boards) -> Result<BoardCheck, Error> {
    let mut input = open_decoded("boards", file)?;
    let start = read_start(&mut input, Format::START_BYTES)
        .map_err(|error| cannot_read("boards", file, &error))?;
    let lines = Lines::new(start.chain(input), LIMITS);
    let check = BoardCheck::new(boards, &String::from_utf8_lossy(&start), lines);
    check.map_err(|cause| refusal!("{}: {cause}", file.display()))
}
