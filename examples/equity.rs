//! Estimates the equity of one hold'em hand against another, from packed deals.
//!
//!     cargo run --release --example equity -- AhKh QsQd "Jh 7h 2c"

use std::cmp::Ordering;

use aya_poker::base::{Card, Hand};
use yates::Deals;

const BATCHES: u64 = 100;
const BATCH_DEALS: u64 = 100_000;

fn main() -> Result<(), yates::Error> {
    let mut arguments = std::env::args().skip(1);
    let [hero, villain, board] =
        ["AhKh", "QsQd", ""].map(|default| arguments.next().unwrap_or(default.into()));
    let deals = Deals::builder("holdem")
        .give("p1", &hero)
        .give("p2", &villain)
        .give("board", board)
        .seed(1)
        .build()?;

    // The evaluator numbers its cards in its own way, so translate by name, once.
    let cards: Vec<Card> = (0..52)
        .filter_map(yates::Card::from_code)
        .map(|card| card.to_string().parse().expect("both crates write cards as Th"))
        .collect();
    let strength = |hole: &[u8], board: &[u8]| {
        aya_poker::poker_rank(
            &hole.iter().chain(board).map(|&code| cards[usize::from(code)]).collect::<Hand>(),
        )
    };

    let (mut wins, mut ties) = (0, 0);
    let mut batch = vec![0u8; BATCH_DEALS as usize * deals.row_len()];
    for number in 0..BATCHES {
        deals.fill(number * BATCH_DEALS, &mut batch)?;
        for deal in batch.chunks_exact(deals.row_len()) {
            let [p1, p2, board] = [0, 1, 2].map(|hand| &deal[deals.hands()[hand].places()]);
            match strength(p1, board).cmp(&strength(p2, board)) {
                Ordering::Greater => wins += 1,
                Ordering::Equal => ties += 1,
                Ordering::Less => {}
            }
        }
    }
    let [wins, ties] = [wins, ties].map(|count| 100.0 * f64::from(count) / (BATCHES * BATCH_DEALS) as f64);
    println!("{hero} against {villain}: wins {wins:.2}%, ties {ties:.2}%, equity {:.2}%", wins + ties / 2.0);
    Ok(())
}
