//! Bridge deals as numbered boards, each with its dealer and vulnerability.

use std::fmt;

use crate::Error;
use crate::error::require;
use crate::text::{excerpt, garbles_text};

/// A seat at a bridge table. As a number, it is that of its hand in a deal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Seat {
    North,
    East,
    South,
    West,
}

impl Seat {
    /// In the order of a deal and of play.
    pub const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    /// Such as `North`.
    pub fn name(self) -> &'static str {
        ["North", "East", "South", "West"][self as usize]
    }

    /// The seat with this name or initial, in any letter case.
    pub fn named(text: &str) -> Option<Self> {
        let is_spelled = |spelling: &str| spelling.eq_ignore_ascii_case(text.trim());
        Self::ALL
            .into_iter()
            .find(|seat| is_spelled(seat.name()) || is_spelled(&seat.name()[..1]))
    }
}

/// The side or sides that are vulnerable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Vulnerable {
    None,
    NorthSouth,
    EastWest,
    All,
}

impl Vulnerable {
    const IN_TURN: [Self; 4] = [Self::None, Self::NorthSouth, Self::EastWest, Self::All];

    /// As PBN writes it.
    pub fn name(self) -> &'static str {
        ["None", "NS", "EW", "All"][self as usize]
    }

    /// As people and programs write it, in any letter case.
    pub fn named(text: &str) -> Option<Self> {
        match &*text.trim().to_ascii_lowercase() {
            "none" | "love" | "-" => Some(Self::None),
            "ns" | "n-s" | "n/s" => Some(Self::NorthSouth),
            "ew" | "e-w" | "e/w" => Some(Self::EastWest),
            "all" | "both" => Some(Self::All),
            _ => None,
        }
    }
}

/// What is marked on one board.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Board {
    /// From 1 up.
    pub number: u64,
    /// Who calls first.
    pub dealer: Seat,
    /// Who is vulnerable.
    pub vulnerable: Vulnerable,
}

/// How a file's boards are numbered and marked. By default they go through the usual cycle of 16.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Boards {
    /// The number of the first board. Default: 1.
    pub first: u32,
    /// The dealer of every board.
    pub dealer: Option<Seat>,
    /// Who is vulnerable on every board.
    pub vulnerable: Option<Vulnerable>,
    /// The name of the event.
    pub event: Option<String>,
    /// The date, which PBN wants as `2026.12.25`.
    pub date: Option<String>,
}

impl Default for Boards {
    fn default() -> Self {
        Self {
            first: 1,
            dealer: None,
            vulnerable: None,
            event: None,
            date: None,
        }
    }
}

impl Boards {
    /// Checks that the event and the date will stay mere text, wherever they are written.
    ///
    /// # Errors
    /// If one looks like a tag of PBN that says what a board is, or would break or reorder its line.
    pub fn check_text(&self) -> Result<(), Error> {
        for (field, text) in [("event", &self.event), ("date", &self.date)] {
            let Some(text) = text else { continue };
            // A control character is written as a space.
            let text = text.replace(char::is_control, " ");
            require!(
                !text.contains(garbles_text),
                field,
                "{field} {} has a character that breaks or reorders a line of text: remove it",
                excerpt(&text)
            );
            // In a file, a quote follows it.
            let is_gap = |letter: char| letter.is_whitespace() || letter == '\\';
            let dense = text.to_ascii_lowercase().replace(is_gap, "") + "\"";
            let tags = ["board", "deal", "dealer", "vulnerable", "event", "date"];
            require!(
                !tags.iter().any(|tag| dense.contains(&format!("[{tag}\""))),
                field,
                "{field} {} looks like a tag of PBN, which a program may read: use round brackets",
                excerpt(&text)
            );
        }
        Ok(())
    }

    /// The board that follows `earlier` others.
    pub fn board(&self, earlier: u64) -> Board {
        let number = earlier.wrapping_add(self.first.into());
        let turn = (number.wrapping_sub(1) % 16) as usize;
        Board {
            number,
            dealer: self.dealer.unwrap_or(Seat::ALL[turn % 4]),
            vulnerable: self
                .vulnerable
                .unwrap_or(Vulnerable::IN_TURN[(turn + turn / 4) % 4]),
        }
    }
}

impl fmt::Display for Boards {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let dealer = self.dealer.map_or("in turn", Seat::name);
        let vulnerable = self.vulnerable.map_or("in turn", Vulnerable::name);
        write!(
            formatter,
            "from number {}, dealer {dealer}, vulnerable {vulnerable}",
            self.first
        )
    }
}
