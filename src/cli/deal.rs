//! `yates deal`.

use std::sync::Arc;

use super::board_flags::BoardFlags;
use super::deal_flags::DealFlags;
use super::say::warn;
use super::shared::{Format, Shared};
use super::tally;
use super::write::write;
use crate::cards::boards::Boards;
use crate::cards::{DealSpec, TallySpec};
use crate::error::require;
use crate::grpc::proto::DealRequest;
use crate::job::{Job, TallyJob};
use crate::output::{HandLines, Lin, Npy, Pbn, Table};
use crate::rows::{Encoder, Raw};

/// Deal cards: a shuffled deck, a shoe, or hands of poker, bridge or skat
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = GAMES)]
pub(super) struct Args {
    /// One of the games below
    #[arg(default_value = "deck")]
    game: String,
    #[command(flatten)]
    terms: DealFlags,
    /// In place of the deals, write the average of this expression; repeat it for more
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    average: Vec<String>,
    /// In place of the deals, count each value of this expression, or each pair of two; repeat it for more
    #[arg(long, value_name = "EXPR[,EXPR]", allow_hyphen_values = true)]
    frequency: Vec<String>,
    #[command(flatten)]
    boards: BoardFlags,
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
A condition reads like \"shape(north, any 4333 + any 4432) and hcp(north) >= 15\".
Add -n 1e6 --average \"hcp(south)\" to get a number in place of the deals.

Deals from a seed are predictable, and their PBN files carry the seed. For cards that people will play, add
--secure, or --key-file to be able to prove afterwards that the deal was fair: see the command key.";

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let Args { game, terms, average, frequency, boards, shared } = args;
    let (end, condition) = (terms.end, terms.condition()?);
    let spec = terms.spec(game, shared.chance()?);
    let (format, is_tally) = (shared.format()?, !(average.is_empty() && frequency.is_empty()));
    let has_board_flags = boards.are_given();
    require!(
        !has_board_flags || !is_tally && matches!(format, Format::Text | Format::Pbn | Format::Lin),
        "format",
        "--first-board, --dealer, --vulnerable, --event and --date show only in deals as text, pbn or lin"
    );
    if is_tally {
        let spec_of_tally = TallySpec {
            averages: average,
            frequencies: frequency.into_iter().map(|text| vec![text]).collect(),
        };
        let job = TallyJob::new(&spec, condition.as_deref(), shared.span(end), &spec_of_tally);
        return tally::run(
            job.map_err(|error| terms.with_hint(error))?,
            spec,
            condition,
            spec_of_tally,
            &shared,
        );
    }
    let job =
        Job::deal(&spec, condition.as_deref(), shared.span(end)).map_err(|error| terms.with_hint(error))?;
    let (deals, boards) = (&job.source, boards.boards());
    if has_board_flags {
        Boards::require_bridge(deals, "a board's number, dealer, vulnerability, event or date")?;
    }
    let sure_rows = if job.quota.may_fall_short() { 0 } else { job.quota.wanted() };
    let colour =
        shared.writes_to_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let encoder: Arc<dyn Encoder> = match format {
        Format::Text => Arc::new(Table::new(deals, boards, colour)),
        Format::Csv => {
            if deals.hands().iter().any(|hand| hand.name() == "index") {
                warn("the header has two columns called index, the deal's and a hand's: rename the hand");
            }
            Arc::new(HandLines::csv(deals))
        }
        Format::Jsonl => Arc::new(HandLines::jsonl(deals)),
        Format::Npy => Arc::new(Npy::new(deals, shared.dtype.unwrap_or_default(), sure_rows)?),
        Format::Raw => Arc::new(Raw),
        Format::Pbn => Arc::new(Pbn::new(deals, boards)?),
        Format::Lin => Arc::new(Lin::new(deals, boards)?),
    };
    write(job, encoder, &shared, |chance, span| DealRequest::of(DealSpec { chance, ..spec }, condition, span))
}
