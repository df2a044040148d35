//! The seats at a bridge table, and which of them are vulnerable.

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
