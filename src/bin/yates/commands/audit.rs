//! `yates audit`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use yates::Error;
use yates::audit::{self, Audit, ColumnPicks, Layout, MAX_SIZE, Shuffle, Verdict};
use yates::request::{Chance, DealSpec, Request};
use yates_input::{note_input, refusal, require};

use crate::deck_file::read_deck;
use crate::files::Output;
use crate::flags::number::whole;
use crate::progress_bar::Bar;
use crate::say::{inform, print_verdict};

/// Test whether a shuffle is fair: ours, or the rows in a file
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of items, up to 1000000. Draws in a file need it
    #[arg(value_parser = whole::<usize>, required_unless_present = "input")]
    size: Option<usize>,
    /// A method to audit. Repeat it to compare several
    #[arg(long = "method", value_name = "NAME")]
    #[arg(default_value = "fisher-yates", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Shuffle::ALL.map(Shuffle::name).into_iter().chain(["all"])))]
    methods: Vec<String>,
    /// Audit the permutations, deals or draws in this file, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["methods", "seed"])]
    input: Option<PathBuf>,
    /// The columns that hold the items, as 3-8 or by their names in the header
    #[arg(long, value_name = "LIST", requires = "input")]
    columns: Option<ColumnPicks>,
    /// The deck file that the rows were dealt from. It is needed if the deck has copies
    #[arg(long, value_name = "FILE", requires = "input", conflicts_with = "size")]
    deck: Option<PathBuf>,
    /// Read the deck file as deal --literal does
    #[arg(long, requires = "deck")]
    literal: bool,
    /// How many rows [default: 100000 for 9 to 200 items, or the whole file]
    #[arg(short = 'n', long, value_name = "N", value_parser = whole::<u64>)]
    count: Option<u64>,
    /// Fixes the rows [default: drawn, and printed on standard error]
    #[arg(long, value_name = "S", value_parser = whole::<u64>)]
    seed: Option<u64>,
    /// Draw the position table as a heat map in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  yates audit 52 --method all --plot positions.svg
  yates permute 52 -n 1e5 | yates audit --input -
  yates audit --input deals.csv
  yates audit 49 --input lottery.csv --columns 3-8

Exit status: 0 if all pass, 1 if any fails, and 2 for bad input or too few
rows for a verdict.";

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    require!(args.count != Some(0), "count is 0, but an audit needs rows");
    // The plot is opened first, so that no long audit is wasted.
    for path in args.input.iter().chain(&args.deck) {
        note_input(path);
    }
    let plot = args.plot.as_deref().map(open_plot).transpose()?;
    let (audits, seed) = match &args.input {
        Some(path) => (vec![audit_input(path, &args)?], None),
        None => {
            let seed = args.seed.map_or_else(draw_seed, Ok)?;
            (audit_methods(&args, seed)?, Some(seed))
        }
    };
    if let Some(mut plot) = plot {
        plot.write_all(audit::heat_map(&audits).as_bytes())?;
        plot.finish()?;
    }
    let report = if args.json {
        format!("{}\n", audit::json(&audits, seed))
    } else {
        audit::text(&audits)
    };
    print_verdict(&report)?;
    let status = |audit: &Audit| match audit.verdict() {
        Verdict::Pass => 0,
        Verdict::Fail => 1,
        Verdict::None => 2,
    };
    Ok(audits.iter().map(status).max().unwrap_or(0).into())
}

fn draw_seed() -> Result<u64, Error> {
    let origin = Chance::default().settle(0)?;
    Ok(origin.seed().expect("the default is a seed"))
}

fn open_plot(path: &Path) -> anyhow::Result<Output> {
    let is_svg = path
        .extension()
        .is_none_or(|extension| extension.eq_ignore_ascii_case("svg"));
    require!(
        is_svg,
        "plot is {}, but the picture is an SVG: end the name in .svg",
        path.display()
    );
    Output::open(Some(path), false)
}

fn audit_input(path: &Path, args: &Args) -> Result<Audit, Error> {
    let read = |deck| valid_deck(deck, args.literal);
    let deck = args.deck.as_deref().map(read).transpose()?;
    let cards_in =
        |deck: &Vec<(String, u32)>| deck.iter().map(|&(_, copies)| copies as usize).sum();
    let size = deck.as_ref().map(cards_in).or(args.size);
    if let Some(size) = size {
        require!(
            (1..=MAX_SIZE).contains(&size),
            "size is {size}, but an audit takes 1 to {MAX_SIZE} items"
        );
    }
    let name = yates_input::name(path);
    let input = yates_input::open(path).map_err(|error| refusal!("cannot read {name}: {error}"))?;
    let layout = Layout {
        name: &name,
        size,
        deck: deck.as_deref(),
        columns: args.columns.as_ref(),
        max_rows: args.count.map_or(usize::MAX, |count| count as usize),
        inform,
    };
    audit::audit_file(input, layout)
}

/// The cards of a deck file, if they can be dealt.
fn valid_deck(path: &Path, is_literal: bool) -> Result<Vec<(String, u32)>, Error> {
    let mut spec = DealSpec::new("deck");
    spec.deck = read_deck(path, is_literal)?;
    let mut request = Request::new(spec.clone());
    // The rows may have been dealt so.
    request.literal = true;
    request.validate()?;
    Ok(spec.deck)
}

fn audit_methods(args: &Args, seed: u64) -> Result<Vec<Audit>, Error> {
    let size = args.size.expect("clap requires it without --input");
    let names = Vec::from_iter(args.methods.iter().map(|name| name.to_lowercase()));
    let mut methods = Shuffle::ALL.to_vec();
    methods.retain(|method| {
        names
            .iter()
            .any(|name| name == "all" || name == method.name())
    });
    for method in &methods {
        method.check_size(size)?;
    }
    if args.seed.is_none() {
        inform(format_args!("seed: {seed}"));
    }
    let count = args.count.unwrap_or_else(|| audit::default_count(size));
    let audit = |method: Shuffle| {
        let bar = Bar::new(true);
        method.audit(size, count, seed, |done| bar.show(done, count))
    };
    methods.into_iter().map(audit).collect()
}
