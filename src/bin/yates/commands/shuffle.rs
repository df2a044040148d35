//! `yates shuffle`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use yates::Error;
use yates_input::require;
use yates_lists::{ListRequest, Shuffled, has_extension, is_named_as_table};

use crate::files::Output;
use crate::flags::key::KeyFlags;
use crate::flags::number::{byte_size, whole};
use crate::progress_bar::Bar;
use crate::say::{inform, inform_of, warn_of};

/// Shuffle the lines of a file or the rows of a table, repeatably
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The list, with an entry on each line [default: standard input]
    file: Option<PathBuf>,
    /// Keep the first entry in its place. A table needs this or --no-header
    #[arg(long)]
    header: bool,
    /// Shuffle the first entry too
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
    /// An entry is a row of CSV, which may span lines [default: for FILE.csv]
    #[arg(long, conflicts_with = "zero_terminated")]
    csv: bool,
    /// Draw K entries that aren't blank [default: write all]
    #[arg(long, value_name = "K", value_parser = whole::<u32>)]
    take: Option<u32>,
    /// Draw at most K entries, as shuf does
    #[arg(short = 'n', long, value_name = "K")]
    #[arg(value_parser = whole::<u64>, conflicts_with = "take")]
    head_count: Option<u64>,
    /// Lines end in a zero byte, as from find -print0
    #[arg(short, long)]
    zero_terminated: bool,
    /// Fixes the order [default: drawn, and printed on standard error]
    #[arg(long, value_name = "S", value_parser = whole::<u64>)]
    seed: Option<u64>,
    /// Another T gives independent results from the same seed or key
    #[arg(long, value_name = "T", default_value = "0", value_parser = whole::<u64>)]
    stream: u64,
    /// Take the order from row I of yates permute. Needs --seed or --key-file
    #[arg(long, value_name = "I", default_value = "0", value_parser = whole::<u64>)]
    start: u64,
    /// Take every line as it is, as shuf does: blank and repeated ones can be drawn
    #[arg(long)]
    literal: bool,
    /// The longest list to hold in memory, as 500MB. A longer one goes through files in TMPDIR [default: a quarter of what the process may use]
    #[arg(long, value_name = "SIZE", value_parser = byte_size)]
    memory: Option<u64>,
    /// Write to this file. For a whole shuffle, it may be the input
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyFlags,
}

impl Args {
    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    /// It reads the key's file, if there is one.
    pub(super) fn request(&self) -> Result<ListRequest, Error> {
        let path = self.file.clone().unwrap_or("-".into());
        require!(
            self.header
                || self.no_header
                || self.literal
                || !(self.csv || is_named_as_table(&path)),
            "{} is a table, so say whether its first row names the columns: add --header or --no-header",
            yates_input::name(&path)
        );
        let is_csv_by_name =
            has_extension(&path, &["csv"]) && !self.literal && !self.zero_terminated;
        Ok(ListRequest {
            path,
            has_header: self.header,
            take: self.take,
            at_most: self.head_count,
            ends_in_nul: self.zero_terminated,
            is_csv: self.csv || is_csv_by_name,
            is_literal: self.literal,
            chance: self.keys.chance(self.seed, self.stream)?,
            start: self.start,
            sha256: None,
        })
    }
}

const EXAMPLES: &str = "\
Examples:
  yates shuffle data.csv --header --seed 42 -o data.csv
  yates shuffle entrants.txt --take 3

For a prize draw that others can check, use yates announce.";

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let mut request = args.request()?;
    let origin = request.chance.settle(args.start)?;
    request.chance = origin.chance();
    write_lines(
        &request,
        args.output(),
        args.memory,
        &args.keys.notes(&origin, args.seed),
    )
}

/// Reads the list and orders it, within `memory` or else a quarter of what the process may use.
pub(super) fn read_list(
    request: &ListRequest,
    output: Option<&Path>,
    memory: Option<u64>,
) -> anyhow::Result<Shuffled> {
    /// Where the system doesn't say.
    const ASSUMED_MEMORY: u64 = 8 << 30;
    let memory = memory.unwrap_or_else(|| yates::memory_limit().unwrap_or(ASSUMED_MEMORY) / 4);
    let bar = Bar::new(true);
    let shuffled = Shuffled::of(request, output, memory, &|what, done, total| {
        bar.show_pass(what, done, total)
    })?;
    drop(bar);
    warn_of(&shuffled.warnings);
    Ok(shuffled)
}

/// `notes` go to standard error once the output is open.
pub(super) fn write_lines(
    request: &ListRequest,
    output: Option<&Path>,
    memory: Option<u64>,
    notes: &[String],
) -> anyhow::Result<()> {
    let mut out = Output::open(output, request.chance.is_secret(false))?;
    let shuffled = read_list(request, output, memory)?;
    inform_of(notes);
    if let Some(hash) = &shuffled.hash {
        inform(format_args!(
            "input: {} entries, SHA-256 {hash}",
            shuffled.entries
        ));
    }
    let on_terminal = output.is_none() && std::io::stdout().is_terminal();
    let bar = Bar::new(!on_terminal);
    shuffled.write(&mut out, &|what, done, total| {
        bar.show_pass(what, done, total)
    })?;
    Ok(out.finish()?)
}
