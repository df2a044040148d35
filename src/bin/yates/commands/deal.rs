//! `yates deal`.

use yates::Error;
use yates::request::{Plan, Request, Subject, TallySpec};
use yates_input::require;

use crate::flags::boards::BoardFlags;
use crate::flags::deal::DealFlags;
use crate::flags::output::OutputFormat;
use crate::flags::rows::RowFlags;
use crate::write::write;

/// Deal poker, bridge, skat, blackjack or your own cards
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = GAMES)]
#[command(mut_arg("count", |flag| flag.help(COUNT_HELP)), mut_arg("seed", |flag| flag.help(SEED_HELP)))]
pub(crate) struct Args {
    /// One of the games below
    #[arg(default_value = "deck")]
    game: String,
    #[command(flatten)]
    terms: DealFlags,
    /// Write the average of EXPR instead of the deals. Repeat it for more
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    average: Vec<String>,
    /// Write how often each value occurs instead of the deals. Repeat it for more
    #[arg(long, value_name = "EXPR[,EXPR]", allow_hyphen_values = true)]
    frequency: Vec<String>,
    #[command(flatten)]
    pub(super) boards: BoardFlags,
    #[command(flatten)]
    rows: RowFlags,
}

const COUNT_HELP: &str =
    "How many deals, as 1000000 or 1e6. With a condition, how many that satisfy it [default: 1]";

const SEED_HELP: &str = "The same seed always gives the same deals [default: none, so they are secret; for an average or a frequency, drawn and printed]";

const GAMES: &str = "\
Games:
  deck       one shuffled deck         yates deal --jokers 2
  blackjack  a shoe of 6 decks         yates deal blackjack --decks 8
  bridge     four seats, 13 each       yates deal bridge -n 32 --format pbn
  holdem     2 each, and a board of 5  yates deal holdem --give p1=AhAd
  omaha      4 each, and a board of 5  yates deal omaha --dead 9c
  draw       5 each                    yates deal draw --players 4
  skat       10 each, and a skat of 2  yates deal skat

Cards:
  Write \"As Kd\", 10♥, \"SAQ5, HKJ\" or AQ5.KJ..84, in any case. X is a joker.
  With --deck, join names by bars: --give \"hand=Forest|Sol Ring\"

Questions:
  yates deal bridge --condition \"hcp(north) >= 15 and spades(south) == 5\"
  yates deal bridge -n 1e6 --average \"hcp(south)\"
  yates deal holdem --range p1=\"QQ+, AK\" -n 1e6 --average \"equity(p1)\"

Without --seed, deals are secret, and can't be repeated. Those from a seed are
predictable, and their PBN files carry the seed. To prove afterwards that a deal
was fair, use yates announce.";

impl Args {
    fn is_tally(&self) -> bool {
        !self.average.is_empty() || !self.frequency.is_empty()
    }

    fn subject(&self) -> Result<Subject, Error> {
        let deals = self.terms.spec(&self.game, self.rows.literal)?;
        if !self.is_tally() {
            return Ok(deals.into());
        }
        let mut tally = TallySpec::new(deals);
        tally.averages = self.average.clone();
        let one_text = |text: &String| vec![text.clone()];
        tally.frequencies = self.frequency.iter().map(one_text).collect();
        Ok(tally.into())
    }

    /// It reads the files that the flags name.
    pub(super) fn request(&self) -> Result<Request, Error> {
        self.rows.request(self.subject()?, self.terms.end)
    }

    /// Validates its request, and checks that the board flags can show.
    pub(super) fn validate(&self, request: Request) -> Result<Plan, Error> {
        let has_boards = matches!(
            self.rows.output.format()?,
            OutputFormat::Text | OutputFormat::Pbn | OutputFormat::Lin
        );
        let shows_boards = has_boards && !self.is_tally();
        require!(
            shows_boards || !self.boards.are_given(),
            "--first-board, --dealer, --vulnerable, --event and --date show only in deals as text, pbn or lin"
        );
        let plan = request
            .validate()
            .map_err(|error| self.terms.with_hint(error))?;
        self.boards.require_fit(&plan)?;
        Ok(plan)
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let plan = args.validate(args.request()?)?;
    if let Some(first) = args.boards.later_first_board() {
        require!(
            !args.rows.may_repeat() || plan.is_literal(),
            "boards from {first} would get the same cards as boards from 1: for new cards, give another \
             --stream, or as --start the number of deals tried so far. To only renumber them, give --start 0"
        );
    }
    let rows = &args.rows;
    write(&plan, &args.boards, &rows.output, &rows.notes(&plan))
}
