//! `yates verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::board_flags::BoardFlags;
use super::deal_flags::DealFlags;
use super::key::KeyFlags;
use super::number::whole;
use super::say::{print_verdict, warn, warn_of};
use crate::audit::{BoardCheck, Format};
use crate::cards::DealSpec;
use crate::cards::boards::Boards;
use crate::error::{require, without_keys};
use crate::files::read_text;
use crate::job::Job;
use crate::output::{Game, Games};
use crate::rows::{Source, Span};
use crate::run::Driver;
use crate::{Deals, Error};

const MAX_BOARDS: u64 = 1_000_000;
const MAX_FILE_BYTES: usize = 1 << 30;

/// Check that a PBN file holds exactly the boards that a published key deals
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = ABOUT)]
#[command(mut_arg("key_file", |flag| flag.required(true)), mut_arg("commitment", |flag| flag.required(true)))]
#[command(mut_arg("secure", |flag| flag.hide(true)))]
pub(super) struct Args {
    /// The boards, as dealt or as a scoring program wrote them back
    #[arg(value_name = "BOARDS.pbn")]
    file: PathBuf,
    /// How many boards were announced
    #[arg(short = 'n', long, value_name = "BOARDS", value_parser = whole::<u64>)]
    count: u64,
    /// The stream that was announced
    #[arg(long, value_name = "T", default_value = "0", value_parser = whole::<u64>)]
    stream: u64,
    /// The index of the first deal
    #[arg(long, value_name = "I", default_value = "0", value_parser = whole::<u64>)]
    start: u64,
    /// The most threads to use [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    #[command(flatten)]
    terms: DealFlags,
    #[command(flatten)]
    boards: BoardFlags,
    #[command(flatten)]
    keys: KeyFlags,
}

const ABOUT: &str = "\
Take the commitment and every term from what was published before the salt was known. None is read from the file.

Exit status: 0 if the file holds exactly those boards, 1 if any is wrong, missing or extra, and 2 for bad input,
such as a key that doesn't match the commitment.";

pub(super) fn run(
    Args { file, count, stream, start, threads, terms, boards, keys }: Args,
) -> anyhow::Result<ExitCode> {
    require!(
        (1..=MAX_BOARDS).contains(&count),
        "count",
        "count is {count}, but must be from 1 to {MAX_BOARDS}"
    );
    let (span, condition) = (Span { start, count: Some(count), end: terms.end }, terms.condition()?);
    let spec = terms.spec("bridge".into(), keys.chance(None, stream, None)?);
    let job = Job::deal(&spec, condition.as_deref(), span).map_err(|error| terms.with_hint(error))?;
    let boards = boards.boards();
    Boards::require_bridge(&job.source, "verify")?;
    warn_of(&job.warnings);
    warn_of(&doubts(&spec, condition.is_some()));

    let (games, mut faults) = read_boards(&file)?;
    let mut report = stated_terms(&job.source, &spec, condition.as_deref(), span, &boards);
    let (mut check, quota) = (BoardCheck::new(boards, games), job.quota.patient());
    let driver = Driver::on_threads(job.stage, quota.clone(), quota.rest(), threads)?;
    let dealt = driver
        .read_all(|chunk| chunk.packed.chunks_exact(52).for_each(|deal| check.next_board(deal)))?
        .delivered();

    faults.extend(check.finish());
    if dealt < count {
        faults.push(format!("these terms give only {dealt} of the {count} boards"));
    }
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
fn read_boards(file: &Path) -> Result<(Vec<Game>, Vec<String>), Error> {
    let text = read_text("boards", file, MAX_FILE_BYTES)?;
    let invalid = |cause: String| Error::invalid("boards", format!("{}: {cause}", file.display()));
    let other_format = match Format::of(&text[..text.floor_char_boundary(Format::START_BYTES as usize)]) {
        Ok(Format::Lin) => Some("LIN"),
        Ok(Format::DottedHands) => Some("a list of hands"),
        Err(_) => Some("JSON or binary"),
        Ok(Format::Rows) if text.starts_with("index,") || text.contains(": board ") => Some("CSV or text"),
        Ok(Format::Pbn | Format::Rows) => None,
    };
    let mut reader = Games::new(text.chars());
    let games: Result<Vec<_>, _> = std::iter::from_fn(|| reader.next_game().transpose()).collect();
    if let Some(format) = other_format.filter(|_| games.as_ref().map_or(true, Vec::is_empty)) {
        let cure = "deal again with the same terms and format, and compare the two files";
        return Err(invalid(format!("it is {format}, but only PBN is verified: {cure}")));
    }
    let games = games.map_err(invalid)?;
    if games.is_empty() {
        warn(format_args!("{} has no Board or Deal tag: is it PBN?", file.display()));
    }
    let mut faults = Vec::new();
    for (tag, line) in reader.hidden_tags() {
        let doubt =
            format!("line {line} has a {tag} tag in a comment or other text, which another program may read");
        if tag == "Deal" { faults.push(doubt) } else { warn(doubt) }
    }
    Ok((games, faults))
}

/// The terms by which a dealer could have had a say in the cards.
fn doubts(spec: &DealSpec, has_condition: bool) -> Vec<String> {
    [
        (
            spec.chance.salt.is_empty(),
            "the salt is empty, so the dealer could have tried keys until one gave pleasing boards",
        ),
        (
            !spec.give.is_empty(),
            "the given cards were chosen, not dealt: check that they were announced with the commitment",
        ),
        (
            has_condition,
            "the condition chose among the deals: check that it was announced with the commitment",
        ),
    ]
    .into_iter()
    .filter(|&(applies, _)| applies)
    .map(|(_, doubt)| doubt.into())
    .collect()
}

fn stated_terms(
    deals: &Deals,
    spec: &DealSpec,
    condition: Option<&str>,
    span: Span,
    boards: &Boards,
) -> Vec<String> {
    let mut terms = vec![
        ("commitment", deals.origin().commitment().unwrap_or_default().to_owned()),
        ("salt", format!("{:?}", spec.chance.salt)),
        ("game", spec.game.clone()),
        ("stream", spec.chance.stream.to_string()),
        ("start", span.start.to_string()),
        ("boards", format!("{}, {boards}", span.count.unwrap_or_default())),
    ];
    terms.extend(span.end.map(|end| ("end", end.to_string())));
    terms.extend(spec.give.iter().map(|(seat, cards)| ("given", format!("{seat}: {cards:?}"))));
    terms.extend(condition.map(|text| ("condition", format!("{text:?}"))));
    terms.into_iter().map(|(name, value)| format!("{name:11} {value}")).collect()
}
