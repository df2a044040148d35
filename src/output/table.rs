//! Deals laid out for people.

use std::io::{self, Write};

use crate::rows::{Batch, Encoder};
use crate::{Card, Deals, Rank, Suit};

const CARDS_PER_LINE: usize = 13;

pub(crate) struct Table {
    deals: Deals,
    colour: bool,
}

impl Table {
    pub fn new(deals: &Deals, colour: bool) -> Self {
        Self { deals: deals.clone(), colour }
    }

    fn symbol(&self, suit: Suit) -> &'static str {
        let red = ["♣", "\x1b[31m♦\x1b[0m", "\x1b[31m♥\x1b[0m", "♠"];
        (if self.colour { red } else { ["♣", "♦", "♥", "♠"] })[suit as usize]
    }

    /// Each hand after its name, in the dealt order.
    fn list(&self, deal: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let width = self.deals.hands().iter().map(|hand| hand.name().len()).max().unwrap_or(0);
        for hand in self.deals.hands() {
            for (line, codes) in deal[hand.places()].chunks(CARDS_PER_LINE).enumerate() {
                write!(out, "{:width$} ", if line == 0 { hand.name() } else { "" })?;
                for card in cards(codes) {
                    match card.rank().zip(card.suit()) {
                        Some((rank, suit)) => write!(out, " {:>2}{}", rank_name(rank), self.symbol(suit))?,
                        None => write!(out, "   X")?,
                    }
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    /// North at the top, west and east across the middle, south at the bottom.
    fn diagram(&self, deal: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let [north, east, south, west] = [0, 1, 2, 3].map(|seat| &deal[13 * seat..][..13]);
        let suits = || Suit::ALL.into_iter().rev();
        let alone = |name, hand, out: &mut dyn Write| {
            writeln!(out, "{:16}{name}", "")?;
            suits()
                .try_for_each(|suit| writeln!(out, "{:16}{} {}", "", self.symbol(suit), holding(hand, suit)))
        };
        alone("North", north, out)?;
        writeln!(out, "{:32}East", "West")?;
        for suit in suits() {
            let symbol = self.symbol(suit);
            writeln!(out, "{symbol} {:30}{symbol} {}", holding(west, suit), holding(east, suit))?;
        }
        alone("South", south, out)
    }
}

impl Encoder for Table {
    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        let draw = if self.deals.is_bridge() { Self::diagram } else { Self::list };
        let mut text = Vec::new();
        for ((index, deal), earlier) in batch.rows(self.deals.row_len()).zip(rows_before..) {
            writeln!(text, "{}Deal {index}", if earlier > 0 { "\n" } else { "" })?;
            draw(self, deal, &mut text)?;
        }
        out.write_all(&text)
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(128 * self.deals.hands().len() + 16 * self.deals.row_len())
    }
}

fn cards(codes: &[u8]) -> impl Iterator<Item = Card> {
    codes.iter().copied().filter_map(Card::from_code)
}

fn rank_name(rank: Rank) -> &'static str {
    if rank == Rank::Ten { "10" } else { &Rank::LETTERS[rank as usize..][..1] }
}

/// A hand's ranks in one suit, highest first.
fn holding(hand: &[u8], suit: Suit) -> String {
    let held = Rank::ALL.into_iter().rev().filter(|&rank| hand.contains(&Card::new(rank, suit).code()));
    let names: Vec<_> = held.map(rank_name).collect();
    if names.is_empty() { "—".into() } else { names.join(" ") }
}
