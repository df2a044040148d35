//! A line of a deck file that isn't empty, and what has been found out about it.

use std::fmt;

use yates_core::text::excerpt;

#[derive(Default)]
pub(super) struct Line {
    pub number: u64,
    /// As it was written, without the space around it.
    pub text: String,
    /// What is left once a count or anything else has been taken off.
    pub name: String,
    pub count: Option<u32>,
    /// The part that it belongs to, such as `Sideboard`, if that isn't dealt.
    pub left_out: Option<&'static str>,
    /// Whether an empty line stands between it and the card before it.
    pub follows_gap: bool,
    /// The line of a comment such as `// Sideboard` that stands right before it.
    pub commented_title: Option<u64>,
}

impl Line {
    pub fn new(number: u64, text: &str) -> Self {
        Self {
            number,
            text: text.into(),
            name: text.into(),
            ..Self::default()
        }
    }

    pub fn copies(&self) -> u32 {
        self.count.unwrap_or(1)
    }

    pub fn set(&mut self, digits: &str, name: &str) -> Result<(), String> {
        self.count = match digits.parse() {
            Ok(0) => return Err(format!("{self}, has a count of 0: remove it")),
            Ok(copies) => Some(copies),
            Err(_) => return Err(self.too_many()),
        };
        self.name = name.into();
        Ok(())
    }

    pub fn too_many(&self) -> String {
        format!("{self}, makes more cards than a deck can hold")
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {}, {}", self.number, excerpt(&self.text))
    }
}

pub(super) fn cards_in<'a>(lines: impl IntoIterator<Item = &'a Line>) -> u64 {
    lines.into_iter().map(|line| u64::from(line.copies())).sum()
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits that `text` begins with, and the rest.
pub(super) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
