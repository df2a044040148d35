//! Deals laid out for people.

use std::io::{self, Write};

use yates::boards::{Boards, Seat};
use yates::request::{Batch, Plan, Row};
use yates::{Card, Rank, Suit};

use super::encoder::Encoder;

const CARDS_PER_LINE: usize = 13;

pub(crate) struct DealsAsText {
    plan: Plan,
    boards: Boards,
    colour: bool,
}

impl DealsAsText {
    pub fn new(plan: &Plan, boards: Boards, colour: bool) -> Self {
        Self {
            plan: plan.clone(),
            boards,
            colour,
        }
    }

    fn symbol(&self, suit: Suit) -> &'static str {
        match suit {
            Suit::Clubs => "♣",
            Suit::Diamonds if self.colour => "\x1b[31m♦\x1b[0m",
            Suit::Diamonds => "♦",
            Suit::Hearts if self.colour => "\x1b[31m♥\x1b[0m",
            Suit::Hearts => "♥",
            Suit::Spades => "♠",
        }
    }

    /// Each hand after its name, in the dealt order.
    fn list(&self, deal: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let width = self
            .plan
            .hands()
            .iter()
            .map(|hand| hand.name().len())
            .max()
            .unwrap_or(0);
        for hand in self.plan.hands() {
            for (line, codes) in deal[hand.places()].chunks(CARDS_PER_LINE).enumerate() {
                write!(out, "{:width$} ", if line == 0 { hand.name() } else { "" })?;
                for card in cards(codes) {
                    match card.rank().zip(card.suit()) {
                        Some((rank, suit)) => {
                            write!(out, " {:>2}{}", rank_name(rank), self.symbol(suit))?
                        }
                        None => write!(out, "   X")?,
                    }
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    /// A hand record: north at the top, west and east across the middle, south at the bottom.
    fn diagram(&self, deal: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let hand = |seat: Seat| &deal[13 * seat as usize..][..13];
        let title = |seat: Seat| format!("{}, {} HCP", seat.name(), points(hand(seat)));
        let alone = |seat, out: &mut dyn Write| {
            writeln!(out, "{:16}{}", "", title(seat))?;
            for suit in Suit::ALL.into_iter().rev() {
                let ranks = holding(hand(seat), suit);
                writeln!(out, "{:16}{} {ranks}", "", self.symbol(suit))?;
            }
            Ok(())
        };
        alone(Seat::North, out)?;
        writeln!(out, "{:32}{}", title(Seat::West), title(Seat::East))?;
        for suit in Suit::ALL.into_iter().rev() {
            let symbol = self.symbol(suit);
            let west = holding(hand(Seat::West), suit);
            let east = holding(hand(Seat::East), suit);
            writeln!(out, "{symbol} {west:30}{symbol} {east}")?;
        }
        alone(Seat::South, out)
    }
}

impl Encoder for DealsAsText {
    fn header(&self, _rows: u64) -> Vec<u8> {
        let lines: String = [&self.boards.event, &self.boards.date]
            .into_iter()
            .flatten()
            .map(|line| format!("{line}\n"))
            .collect();
        if lines.is_empty() {
            Vec::new()
        } else {
            (lines + "\n").into_bytes()
        }
    }

    fn numbers_rows(&self) -> bool {
        true
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        let mut text = Vec::new();
        for (
            Row {
                index, bytes: deal, ..
            },
            earlier,
        ) in batch.rows().zip(rows_before..)
        {
            write!(text, "{}Deal {index}", if earlier > 0 { "\n" } else { "" })?;
            if self.plan.is_bridge() {
                let board = self.boards.board(earlier);
                let dealer = board.dealer.name();
                let vulnerable = board.vulnerable.name();
                writeln!(
                    text,
                    ": board {}, dealer {dealer}, vulnerable {vulnerable}",
                    board.number
                )?;
                self.diagram(deal, &mut text)?;
            } else {
                writeln!(text)?;
                self.list(deal, &mut text)?;
            }
        }
        out.write_all(&text)
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(128 * self.plan.hands().len() + 16 * self.plan.row_len())
    }
}

fn cards(codes: &[u8]) -> impl Iterator<Item = Card> {
    codes.iter().copied().filter_map(Card::from_code)
}

/// High-card points: 1 for a jack, up to 4 for an ace.
fn points(hand: &[u8]) -> u8 {
    let ranks = hand.iter().map(|code| code / 4);
    ranks.map(|rank| rank.saturating_sub(Rank::Ten as u8)).sum()
}

fn rank_name(rank: Rank) -> &'static str {
    [
        "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A",
    ][rank as usize]
}

/// A hand's ranks in one suit, highest first.
fn holding(hand: &[u8], suit: Suit) -> String {
    let held = Rank::ALL
        .into_iter()
        .rev()
        .filter(|&rank| hand.contains(&Card::new(rank, suit).code()));
    let names: Vec<_> = held.map(rank_name).collect();
    if names.is_empty() {
        "—".into()
    } else {
        names.join(" ")
    }
}
