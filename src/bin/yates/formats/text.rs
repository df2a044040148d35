//! Deals laid out for people.

use std::io::{self, Write};

use yates::boards::{Boards, Seat};
use yates::request::{Batch, Plan};
use yates::{Card, Rank, Suit};

use super::encoder::Encoder;

const CARDS_PER_LINE: usize = 13;

/// The characters after which a line of named cards is broken.
const NAMES_WIDTH: usize = 80;

pub(crate) struct DealsAsText {
    plan: Plan,
    boards: Boards,
    colour: bool,
    /// By code, if the cards are named.
    names: Option<Vec<String>>,
}

impl DealsAsText {
    pub fn new(plan: &Plan, boards: Boards, on_terminal: bool) -> Self {
        let allows_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let names = plan.card_names().into_iter().map(without_overrides);
        Self {
            plan: plan.clone(),
            boards,
            colour: allows_colour && on_terminal,
            names: plan.has_named_cards().then(|| names.collect()),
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
        let lengths = self.plan.hands().iter().map(|hand| hand.name().len());
        let width = lengths.max().unwrap_or(0);
        for hand in self.plan.hands() {
            if let Some(names) = &self.names {
                let held = deal[hand.places()]
                    .iter()
                    .map(|&code| &*names[usize::from(code)]);
                write!(out, "{:width$}  ", hand.name())?;
                write_wrapped(held, width + 2, out)?;
                continue;
            }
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
        let titles = self.boards.event.iter().chain(&self.boards.date);
        let mut lines = String::from_iter(titles.map(|line| format!("{line}\n")));
        lines.extend((!lines.is_empty()).then_some('\n'));
        lines.into_bytes()
    }

    fn numbers_rows(&self) -> bool {
        true
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        let mut text = Vec::new();
        for (deal, earlier) in batch.rows().zip(rows_before..) {
            let gap = if earlier > 0 { "\n" } else { "" };
            write!(text, "{gap}Deal {}", deal.index)?;
            if self.plan.is_bridge() {
                let board = self.boards.board(earlier);
                let (dealer, vulnerable) = (board.dealer.name(), board.vulnerable.name());
                write!(text, ": board {}, ", board.number)?;
                writeln!(text, "dealer {dealer}, vulnerable {vulnerable}")?;
                self.diagram(deal.bytes, &mut text)?;
            } else {
                writeln!(text)?;
                self.list(deal.bytes, &mut text)?;
            }
        }
        out.write_all(&text)
    }

    fn row_bytes(&self) -> Option<usize> {
        // Each name may begin a line, after an indent as long as a hand's name.
        let names = self.names.iter().flatten();
        let of_name = names.map(|name| name.len() + 72).max();
        Some(128 * self.plan.hands().len() + of_name.unwrap_or(16) * self.plan.row_len())
    }
}

/// `name` with escapes for the characters that would turn the rest of a line around on a terminal.
fn without_overrides(name: &str) -> String {
    let spell = |letter: char| match letter {
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => letter.escape_unicode().to_string(),
        _ => letter.to_string(),
    };
    name.chars().map(spell).collect()
}

/// Joins `names` with bars. Each line after the first has this `indent`.
fn write_wrapped<'a>(
    names: impl Iterator<Item = &'a str>,
    indent: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut column = 0;
    for name in names {
        let width = name.chars().count() + " | ".len();
        if column > 0 && column + width > NAMES_WIDTH {
            write!(out, " |\n{:indent$}", "")?;
            column = 0;
        } else if column > 0 {
            write!(out, " | ")?;
        }
        out.write_all(name.as_bytes())?;
        column += width;
    }
    writeln!(out)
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
