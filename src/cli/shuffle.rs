//! `yates shuffle`.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use sha2::{Digest, Sha256};

use super::key::KeyFlags;
use super::number::whole;
use super::say::{inform, warn};
use super::write::open_output;
use crate::error::require;
use crate::output::List;
use crate::permute::PermuteSpec;
use crate::words::Chance;
use crate::workspace::refit;
use crate::{Error, files};

/// Write the lines of a file in random order, like a shuf that can be repeated and checked
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(super) struct Args {
    /// The list, with an entry on each line [default: standard input]
    file: Option<PathBuf>,
    /// Keep the first line in its place
    #[arg(long)]
    header: bool,
    /// Write only K lines, not counting the header [default: all]
    #[arg(long, value_name = "K", value_parser = whole::<u32>)]
    take: Option<u32>,
    /// Lines end in a zero byte, as from find -print0
    #[arg(short, long)]
    zero_terminated: bool,
    /// Fixes the order [default: drawn, and printed on standard error]
    #[arg(long, value_name = "S", value_parser = whole::<u64>)]
    seed: Option<u64>,
    /// One of the seed's or key's independent streams
    #[arg(long, value_name = "T", default_value = "0", value_parser = whole::<u64>)]
    stream: u64,
    /// The index of the row of yates permute that gives the order; needs --seed or --key-file
    #[arg(long, value_name = "I", default_value = "0", value_parser = whole::<u64>)]
    start: u64,
    /// Write to this file, which may be the input, once all is complete [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyFlags,
}

const EXAMPLES: &str = "\
Examples:
  yates shuffle data.csv --header --seed 42 -o data.csv
  yates shuffle entrants.txt --take 3 --key-file draw.key --salt 'the number of the day'

With a key, the input's SHA-256 is printed too. Publish it with the commitment, before the salt is known.";

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (input, output) =
        (args.file.as_deref().unwrap_or(Path::new("-")), args.output.as_deref().filter(|path| *path != "-"));
    let chance = args.keys.chance(args.seed, args.stream, output)?;
    chance.require_known_from(args.start)?;
    let origin = chance.settle()?;

    let (mut text, name) = (Vec::new(), files::name(input));
    let read = files::open(input).and_then(|mut file| file.read_to_end(&mut text));
    read.map_err(|error| Error::invalid("file", format!("cannot read {name}: {error}")))?;
    let hash = chance.secure.then(|| hex::encode(Sha256::digest(&text)));
    let list = List::new(text, args.header, args.zero_terminated)?;
    let row = order(list.len(), &args, origin.chance())?;

    let is_csv =
        |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    if (is_csv(input) || output.is_some_and(is_csv))
        && let Some(line) = list.line_with_open_quote()
    {
        warn(format_args!(
            "line {line} of {name} has a line break inside quotes, so shuffling the lines tears its row apart"
        ));
    }
    let (mut destination, failure) = open_output(output)?;
    args.keys.announce(&origin, args.seed);
    if let Some(hash) = hash {
        inform(format_args!("input: {} lines, SHA-256 {hash}", list.len()));
    }
    list.write(&row, destination.writer()).and_then(|()| destination.finish()).context(failure)
}

/// The numbers of the lines to write.
fn order(lines: u32, args: &Args, chance: Chance) -> Result<Vec<u32>, Error> {
    let (take, mut row) = (args.take.unwrap_or(lines), Vec::new());
    let below_header = if args.header { " below the header" } else { "" };
    require!(
        take <= lines,
        "take",
        "--take is {take}, but the number of lines{below_header} is only {lines}"
    );
    require!(args.take != Some(0), "take", "--take is 0, but must be at least 1");
    if lines > 0 {
        let permutations =
            PermuteSpec { size: lines, take: args.take, chance, ..Default::default() }.validate()?;
        refit(&mut row, take as usize)?;
        permutations.fill(args.start, &mut row)?;
    }
    Ok(row)
}
