//! `yates shuffle`.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::Context;
use sha2::{Digest, Sha256};
use yates::Error;
use yates::request::{Chance, PermuteSpec, Request, Stop};

use crate::files::{self, open_output, packed};
use crate::flags::key::KeyFlags;
use crate::flags::number::whole;
use crate::list::{List, Spelling, Survey};
use crate::memory::zeros;
use crate::require::require;
use crate::say::{inform, warn_of};

/// Write the lines of a file in random order, like a shuf that can be repeated and checked
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The list, with an entry on each line [default: standard input]
    file: Option<PathBuf>,
    /// Keep the first line in its place
    #[arg(long)]
    header: bool,
    /// Write only K lines, not counting the header [default: all]
    #[arg(long, value_name = "K", value_parser = whole::<u32>)]
    take: Option<u32>,
    /// Like --take, but fewer lines than K are no error, as with shuf
    #[arg(short = 'n', long, value_name = "K")]
    #[arg(value_parser = whole::<u64>, conflicts_with = "take")]
    head_count: Option<u64>,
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
    #[command(flatten)]
    unsupported: Unsupported,
}

/// The flags of shuf that get a hint.
#[derive(clap::Args)]
struct Unsupported {
    #[arg(short, long, hide = true, num_args = 0..)]
    echo: Option<Vec<String>>,
    #[arg(short, long, hide = true)]
    input_range: Option<String>,
    #[arg(short, long, hide = true)]
    repeat: bool,
    #[arg(long, hide = true)]
    random_source: Option<PathBuf>,
}

impl Unsupported {
    fn refuse(&self) -> Result<(), Error> {
        for (is_given, flag, hint) in [
            (
                self.echo.is_some(),
                "-e",
                "use printf '%s\\n' Ann Bob Cy | yates shuffle",
            ),
            (
                self.input_range.is_some(),
                "-i",
                "for 1 to 100, use seq 1 100 | yates shuffle, or yates permute 100 --first 1",
            ),
            (
                self.repeat,
                "-r",
                "for 9 draws with replacement from 1 to 100, use yates permute 100 --first 1 --take 1 -n 9",
            ),
            (
                self.random_source.is_some(),
                "--random-source",
                "use --seed, or --key-file",
            ),
        ] {
            require!(!is_given, "flag", "shuf's {flag} is not supported: {hint}");
        }
        Ok(())
    }
}

impl Args {
    fn input(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("-"))
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    fn takes_some(&self) -> bool {
        self.take.is_some() || self.head_count.is_some()
    }

    fn is_table(&self) -> bool {
        let is_table = |path: &Path| {
            let extension = path.extension().unwrap_or_default();
            ["csv", "tsv", "tab"]
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        };
        self.header || is_table(self.input()) || self.output().is_some_and(is_table)
    }
}

/// What is needed to write the output.
struct Shuffled {
    list: List,
    /// The numbers in `list` of the lines to write.
    row: Vec<u32>,
    /// The input's lines, without the header.
    lines: u32,
    /// Of the input, if there is a key.
    hash: Option<String>,
}

const EXAMPLES: &str = "\
Examples:
  yates shuffle data.csv --header --seed 42 -o data.csv
  yates shuffle entrants.txt --take 3 --key-file draw.key --salt 'the number of the day'

With a key, the input's SHA-256 is printed too. Publish it with the commitment, before the salt is known.";

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    args.unsupported.refuse()?;
    let chance = args.keys.chance(args.seed, args.stream, args.output())?;
    let origin = chance.settle(args.start)?;

    let name = files::name(args.input());
    let mut survey = Survey::new(
        args.header,
        args.is_table(),
        args.takes_some() || chance.secure,
    );
    let shuffled =
        read(&args, origin.chance(), &mut survey).map_err(|error| match error.downcast() {
            Ok(ours) => ours,
            Err(other) => Error::invalid("file", format!("cannot read {name}: {other}")),
        })?;
    warn_of(&survey.warnings(&name));

    let (mut destination, failure) = open_output(args.output())?;
    args.keys.announce(&origin, args.seed);
    if let Some(hash) = shuffled.hash {
        inform(format_args!(
            "input: {} lines, SHA-256 {hash}",
            shuffled.lines
        ));
    }
    let written = shuffled.list.write(&shuffled.row, destination.writer());
    written.and_then(|()| destination.finish()).context(failure)
}

fn read(args: &Args, chance: Chance, survey: &mut Survey) -> anyhow::Result<Shuffled> {
    let mut file = files::open(args.input())?;
    // The system's own files have no length, and standard input may have been read in part.
    let metadata = file.metadata()?;
    let can_be_read_twice =
        metadata.is_file() && metadata.len() > 0 && file.stream_position()? == 0;

    let mut text = Vec::new();
    file.by_ref()
        .take(packed::START_BYTES as u64)
        .read_to_end(&mut text)?;
    packed::refuse(
        "file",
        &files::name(args.input()),
        &text,
        "yates shuffle -o shuffled.txt",
    )?;
    if args.takes_some() && can_be_read_twice {
        return read_twice(&mut file, args, chance, survey);
    }

    file.read_to_end(&mut text)?;
    let hash = chance
        .secure
        .then(|| sha_256(&mut Cursor::new(&text)))
        .transpose()?;
    let spelling = Spelling::of(&mut Cursor::new(&text), args.zero_terminated)?;
    let list = List::new(text, spelling, args.header)?;
    list.add_to(survey);
    Ok(Shuffled {
        row: order(list.len(), args, chance)?,
        lines: list.len(),
        list,
        hash,
    })
}

/// Counts the lines, and then fetches only those to write, so that the file needn't fit the memory.
fn read_twice(
    file: &mut File,
    args: &Args,
    chance: Chance,
    survey: &mut Survey,
) -> anyhow::Result<Shuffled> {
    let version_of = |file: &File| {
        file.metadata()
            .map(|metadata| (metadata.len(), metadata.modified().ok()))
    };
    let version = version_of(file)?;
    let hash = chance.secure.then(|| sha_256(file)).transpose()?;
    let spelling = Spelling::of(file, args.zero_terminated)?;
    spelling.read_lines(file, |line| {
        survey.add(line);
        Ok(())
    })?;
    let lines = List::require_count(survey.entries())?;
    let mut row = order(lines, args, chance)?;
    let list = List::selected(file, spelling, args.header, &mut row)?;
    anyhow::ensure!(
        version_of(file)? == version,
        "it changed while it was read: shuffle a copy"
    );
    Ok(Shuffled {
        list,
        row,
        lines,
        hash,
    })
}

fn sha_256(input: &mut (impl Read + Seek)) -> io::Result<String> {
    input.rewind()?;
    let mut hasher = Sha256::new();
    let mut block = Vec::new();
    while input.take(1 << 18).read_to_end(&mut block)? > 0 {
        hasher.update(&block);
        block.clear();
    }
    Ok(hex::encode(hasher.finalize()))
}

/// The numbers of the lines to write.
fn order(lines: u32, args: &Args, chance: Chance) -> Result<Vec<u32>, Error> {
    let at_most = args.head_count.unwrap_or(u64::MAX).min(lines.into()) as u32;
    let take = args.take.unwrap_or(at_most);
    let below_header = if args.header { " below the header" } else { "" };
    require!(
        take <= lines,
        "take",
        "--take is {take}, but the number of lines{below_header} is only {lines}"
    );
    require!(
        args.take != Some(0),
        "take",
        "--take is 0, but must be at least 1"
    );
    let mut row = zeros(take as usize)?;
    if take > 0 {
        let mut spec = PermuteSpec::new(lines);
        spec.take = Some(take);
        let mut request = Request::new(spec);
        request.chance = chance;
        request
            .validate()?
            .fill(args.start, &mut row, &Stop::default())?;
    }
    Ok(row)
}
