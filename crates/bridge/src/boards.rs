//! Bridge deals as numbered boards, each with its dealer and vulnerability.

use std::fmt;

use yates_core::text::{excerpt, garbles_text};
use yates_core::{Error, Plan, Seat, Vulnerable, require};

const VULNERABLE_IN_TURN: [Vulnerable; 4] = [
    Vulnerable::None,
    Vulnerable::NorthSouth,
    Vulnerable::EastWest,
    Vulnerable::All,
];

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
                .unwrap_or(VULNERABLE_IN_TURN[(turn + turn / 4) % 4]),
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

/// `2026.12.25`, as PBN has it.
pub fn as_pbn_date(text: &str) -> Option<String> {
    let parts: Option<Vec<u32>> = text
        .trim()
        .split(['-', '.', '/'])
        .map(|part| part.parse().ok())
        .collect();
    match parts?[..] {
        [year @ 1000..=9999, month @ 1..=12, day @ 1..=31] => {
            Some(format!("{year}.{month:02}.{day:02}"))
        }
        _ => None,
    }
}

/// An error unless the plan deals bridge, since `what` is only for that.
pub fn require_bridge(plan: &Plan, what: &str) -> Result<(), Error> {
    require!(
        plan.is_bridge(),
        "format",
        "{what} is only for bridge: north, east, south and west with 13 of the 52 cards each"
    );
    Ok(())
}
