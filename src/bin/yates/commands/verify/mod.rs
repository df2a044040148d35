//! `yates verify`.

mod announced;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::Resettable;
use yates::Error;
use yates::request::{Batch, Runner};
use yates::text::without_keys;

use self::announced::stated_terms;
use crate::audit::InputFormat;
use crate::board_check::BoardCheck;
use crate::files::read_text;
use crate::flags::boards::BoardFlags;
use crate::flags::deal::DealFlags;
use crate::flags::key::KeyFlags;
use crate::flags::number::whole;
use crate::pbn_games::{Games, PbnGame};
use crate::require::require;
use crate::say::{print_verdict, warn, warn_of};

const MAX_BOARDS: u64 = 1_000_000;
const MAX_FILE_BYTES: usize = 1 << 30;

/// Check that bridge boards were dealt as announced
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = ABOUT, override_usage = USAGE)]
#[command(mut_arg("key_file", |flag| flag.required_unless_present("terms").help(KEY_HELP)))]
#[command(mut_arg("commitment", |flag| flag.required_unless_present("terms")))]
#[command(mut_arg("salt", |flag| flag.requires(Resettable::Reset)))]
#[command(mut_arg("secure", |flag| flag.hide(true)))]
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

    let (games, mut faults) = read_boards(&args.file)?;
    let mut check = BoardCheck::new(announced.boards.clone(), games);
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
        "terms",
        "the terms must give from 1 to {MAX_BOARDS} boards to be verified"
    );

    faults.extend(check.finish());
    if dealt < count {
        faults.push(format!(
            "these terms give only {dealt} of the {count} boards"
        ));
    }
    let mut report = stated_terms(&announced, count);
    report.push(String::new());
    report.extend(faults.iter().cloned());
    report.push(match faults.len() {
        0 => format!("Verified: the file holds exactly these {count} boards."),
        _ => format!("NOT verified: the file doesn't hold exactly these {count} boards."),
    });
    print_verdict(&without_keys(&(report.join("\n") + "\n")))?;
    Ok(u8::from(!faults.is_empty()).into())
}

/// The file's games, and what is wrong with it whatever was dealt.
fn read_boards(file: &Path) -> Result<(Vec<PbnGame>, Vec<String>), Error> {
    let text = read_text("boards", file, MAX_FILE_BYTES)?;
    let invalid = |cause: String| Error::invalid("boards", format!("{}: {cause}", file.display()));
    let other_format =
        match InputFormat::of(&text[..text.floor_char_boundary(InputFormat::START_BYTES as usize)])
        {
            Ok(InputFormat::Lin) => Some("LIN"),
            Ok(InputFormat::DottedHands) => Some("a list of hands"),
            Err(_) => Some("JSON or binary"),
            Ok(InputFormat::Rows) if text.starts_with("index,") || text.contains(": board ") => {
                Some("CSV or text")
            }
            Ok(InputFormat::Pbn | InputFormat::Rows) => None,
        };
    let mut reader = Games::new(text.chars());
    let games: Result<Vec<_>, _> = std::iter::from_fn(|| reader.next_game().transpose()).collect();
    if let Some(format) = other_format.filter(|_| games.as_ref().map_or(true, Vec::is_empty)) {
        let cure = "deal again with the same terms and format, and compare the two files";
        return Err(invalid(format!(
            "it is {format}, but only PBN is verified: {cure}"
        )));
    }
    let games = games.map_err(invalid)?;
    if games.is_empty() {
        warn(format_args!(
            "{} has no Board or Deal tag: is it PBN?",
            file.display()
        ));
    }
    let mut faults = Vec::new();
    for (tag, line) in reader.hidden_tags() {
        let doubt = format!(
            "line {line} has a {tag} tag in a comment or other text, which another program may read"
        );
        if tag == "Deal" {
            faults.push(doubt)
        } else {
            warn(doubt)
        }
    }
    Ok((games, faults))
}
