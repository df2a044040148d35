//! Estimates the equity of one hold'em hand against another, on all cores.
//!
//!     cargo run --release --example equity -- AhKh QsQd "Jh 7h 2c"
//!
//! It prints the same on any number of threads, which `RAYON_NUM_THREADS` sets.

use std::cmp::Ordering;
use std::ops::Range;

use aya_poker::base::{Card, Hand};
use yates::request::{Batch, DealSpec, Plan, Request, Runner};

const DEALS: u64 = 10_000_000;

fn main() -> Result<(), yates::Error> {
    let mut arguments = std::env::args().skip(1);
    let hero = arguments.next().unwrap_or("AhKh".into());
    let villain = arguments.next().unwrap_or("QsQd".into());
    let board = arguments.next().unwrap_or_default();

    let mut spec = DealSpec::new("holdem");
    spec.give.push(("p1".into(), hero.clone()));
    spec.give.push(("p2".into(), villain.clone()));
    spec.give.push(("board".into(), board));
    let mut request = Request::new(spec);
    request.chance.seed = Some(1);
    request.span.count = Some(DEALS);
    let plan = request.validate()?;

    // The closure runs on the workers. Whole numbers add up the same wherever the batches are cut.
    let showdown = Showdown::new(&plan);
    let run = plan.run(&Runner::current_pool(), move |batch: &Batch| {
        showdown.score(batch)
    })?;
    let mut total = Score::default();
    for score in run {
        let score = score?;
        total.wins += score.wins;
        total.ties += score.ties;
    }

    let wins = 100.0 * total.wins as f64 / DEALS as f64;
    let ties = 100.0 * total.ties as f64 / DEALS as f64;
    let equity = wins + ties / 2.0;
    println!("{hero} against {villain}: wins {wins:.2}%, ties {ties:.2}%, equity {equity:.2}%");
    Ok(())
}

#[derive(Default)]
pub(crate) struct Score {
    pub(crate) wins: u64,
    pub(crate) ties: u64,
}

pub(crate) struct Showdown {
    /// The evaluator numbers its cards in its own way. This is its card for each of our codes.
    cards: Vec<Card>,
    /// The places of each hand in a deal.
    hero: Range<usize>,
    villain: Range<usize>,
    board: Range<usize>,
}

impl Showdown {
    pub(crate) fn new(plan: &Plan) -> Self {
        let cards = (0..52)
            .filter_map(yates::Card::from_code)
            .map(|card| card.name().parse().expect("both crates write cards as Th"))
            .collect();
        let hands = plan.hands();
        Self {
            cards,
            hero: hands[0].places(),
            villain: hands[1].places(),
            board: hands[2].places(),
        }
    }

    pub(crate) fn score(&self, batch: &Batch) -> Score {
        let mut score = Score::default();
        for deal in batch.rows() {
            let board = &deal.bytes[self.board.clone()];
            let hero = self.strength(&deal.bytes[self.hero.clone()], board);
            let villain = self.strength(&deal.bytes[self.villain.clone()], board);
            match hero.cmp(&villain) {
                Ordering::Greater => score.wins += 1,
                Ordering::Equal => score.ties += 1,
                Ordering::Less => {}
            }
        }
        score
    }

    fn strength(&self, hole: &[u8], board: &[u8]) -> impl Ord + use<> {
        let codes = hole.iter().chain(board);
        let hand: Hand = codes.map(|&code| self.cards[usize::from(code)]).collect();
        aya_poker::poker_rank(&hand)
    }
}
