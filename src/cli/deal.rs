//! `yates deal`.

use std::ffi::OsString;
use std::sync::Arc;

use super::number::whole;
use super::shared::{Format, Shared};
use super::write::write;
use crate::cards::{DealSpec, MAX_CONDITION_BYTES};
use crate::files::text_or_file;
use crate::grpc::proto::DealRequest;
use crate::job::Job;
use crate::output::{HandLines, Npy, Pbn, Table};
use crate::rows::{Encoder, Raw};

/// Deal cards: a shuffled deck, a shoe, or hands of poker, bridge or skat
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = GAMES)]
pub(super) struct Args {
    /// One of the games below
    #[arg(default_value = "deck")]
    game: String,
    /// Players in holdem, omaha or draw [default: 2]
    #[arg(long, value_name = "N", value_parser = whole::<u32>)]
    players: Option<u32>,
    /// A hand of your own, in place of the game's; repeat it for each hand
    #[arg(long = "hand", value_name = "NAME=SIZE", value_parser = |text: &str| named(text, whole::<u32>))]
    hands: Vec<(String, u32)>,
    /// The cards of one deck [default: the game's]
    #[arg(long, allow_hyphen_values = true)]
    cards: Option<String>,
    /// Decks shuffled together [default: 6 for blackjack, otherwise 1]
    #[arg(long, value_name = "N", value_parser = whole::<u32>)]
    decks: Option<u32>,
    /// Jokers added to each deck
    #[arg(long, value_name = "N", default_value = "0", value_parser = whole::<u32>)]
    jokers: u32,
    /// Cards that a hand holds in every deal; repeat it for each hand
    #[arg(long, value_name = "NAME=CARDS", value_parser = |text: &str| named(text, |cards| Ok(cards.to_owned())))]
    give: Vec<(String, String)>,
    /// Cards that are never dealt
    #[arg(long, value_name = "CARDS", allow_hyphen_values = true)]
    dead: Option<String>,
    /// Deal only what satisfies this, in the language of dealer; @FILE reads a file
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    condition: Option<OsString>,
    /// Stop before this index; without --count, take every deal before it
    #[arg(long, value_name = "I", value_parser = whole::<u64>)]
    end: Option<u64>,
    #[command(flatten)]
    shared: Shared,
}

const GAMES: &str = "\
Games:
  deck       one shuffled deck          yates deal --jokers 2
  blackjack  a shoe of 6 decks          yates deal blackjack --decks 8
  bridge     four seats, 13 each        yates deal bridge --give south=AQ5.KJ..84 -n 32 --format pbn
  holdem     2 each, and a board of 5   yates deal holdem --players 6 --give p1=AhAd
  omaha      4 each, and a board of 5   yates deal omaha --dead 9c
  draw       5 each                     yates deal draw --players 4 -n 10 --format csv
  skat       10 each, and a skat of 2   yates deal skat

Write cards as \"As Kd\", 10♥, \"SAQ5, HKJ\" or AQ5.KJ..84, in any letter case. X is a joker.
A condition reads like \"shape(north, any 4333 + any 4432) and hcp(north) >= 15\".";

fn named<T>(text: &str, value: fn(&str) -> Result<T, String>) -> Result<(String, T), String> {
    let (name, rest) =
        text.split_once('=').ok_or("expected a hand's name and =, as in p1=2 or north=AsKd")?;
    Ok((name.trim().to_owned(), value(rest.trim())?))
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let Args { game, players, hands, decks, jokers, give, end, shared, .. } = args;
    let (cards, dead) = (args.cards.unwrap_or_default(), args.dead.unwrap_or_default());
    let condition = args
        .condition
        .as_deref()
        .map(|argument| text_or_file("condition", argument, MAX_CONDITION_BYTES))
        .transpose()?;
    let spec = DealSpec { game, players, hands, cards, decks, jokers, give, dead, chance: shared.chance() };
    let job = Job::deal(&spec, condition.as_deref(), shared.span(end))?;
    let deals = &job.source;
    let sure_rows = if job.quota.may_fall_short() { 0 } else { job.quota.wanted() };
    let colour =
        shared.writes_to_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let encoder: Arc<dyn Encoder> = match shared.format()? {
        Format::Text => Arc::new(Table::new(deals, colour)),
        Format::Csv => Arc::new(HandLines::csv(deals)),
        Format::Jsonl => Arc::new(HandLines::jsonl(deals)),
        Format::Npy => Arc::new(Npy::new(deals, shared.dtype.unwrap_or_default(), sure_rows)?),
        Format::Raw => Arc::new(Raw),
        Format::Pbn => Arc::new(Pbn::new(deals)?),
    };
    write(job, encoder, &shared, |chance, span| DealRequest::of(DealSpec { chance, ..spec }, condition, span))
}
