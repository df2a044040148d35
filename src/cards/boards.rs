//! Bridge deals as numbered boards, each with its dealer and vulnerability.

use std::fmt;

use crate::error::require;
use crate::{Deals, Error};

/// The seats, in the order of a deal and of play.
pub(crate) const SEAT_NAMES: [&str; 4] = ["North", "East", "South", "West"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vulnerable {
    None,
    NorthSouth,
    EastWest,
    All,
}

impl Vulnerable {
    const ALL: [Self; 4] = [Self::None, Self::NorthSouth, Self::EastWest, Self::All];

    /// As PBN writes it.
    pub fn name(self) -> &'static str {
        ["None", "NS", "EW", "All"][self as usize]
    }

    /// As people and programs write it.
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

/// The number of the seat with this name or initial.
pub(crate) fn seat_named(text: &str) -> Option<usize> {
    SEAT_NAMES
        .iter()
        .position(|name| [name, &name[..1]].iter().any(|name| name.eq_ignore_ascii_case(text.trim())))
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Board {
    pub number: u64,
    pub dealer: usize,
    pub vulnerable: Vulnerable,
}

/// How a file's boards are numbered and marked.
#[derive(Debug, Clone)]
pub(crate) struct Boards {
    pub first: u32,
    /// `None` for the usual cycle of 16.
    pub dealer: Option<usize>,
    pub vulnerable: Option<Vulnerable>,
    /// Each is one line of text.
    pub event: Option<String>,
    pub date: Option<String>,
}

impl Default for Boards {
    fn default() -> Self {
        Self { first: 1, dealer: None, vulnerable: None, event: None, date: None }
    }
}

impl Boards {
    pub fn require_bridge(deals: &Deals, what: &str) -> Result<(), Error> {
        require!(
            deals.is_bridge(),
            "format",
            "{what} is only for bridge: north, east, south and west with 13 of the 52 cards each"
        );
        Ok(())
    }

    /// The board that follows `earlier` others.
    pub fn board(&self, earlier: u64) -> Board {
        let number = u64::from(self.first) + earlier;
        let place = ((number + 15) % 16) as usize;
        let vulnerable = self.vulnerable.unwrap_or(Vulnerable::ALL[(place + place / 4) % 4]);
        Board { number, dealer: self.dealer.unwrap_or(place % 4), vulnerable }
    }
}

impl fmt::Display for Boards {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let dealer = self.dealer.map_or("in turn", |seat| SEAT_NAMES[seat]);
        let vulnerable = self.vulnerable.map_or("in turn", Vulnerable::name);
        write!(formatter, "from number {}, dealer {dealer}, vulnerable {vulnerable}", self.first)
    }
}
