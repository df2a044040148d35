//! A row as a file has it, before anything is known of its items.

use std::borrow::Cow;
use std::fmt;

use yates::Card;
use yates::text::excerpt;

#[derive(Debug, Clone, PartialEq)]
pub(in crate::audit) enum Value<'a> {
    /// It is finite, unless it comes from an array.
    Number(f64),
    /// With the card that it could name.
    Word(Cow<'a, str>, Option<Card>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Number,
    Card,
    Label,
}

impl Value<'_> {
    pub(super) fn of_card(card: Card) -> Self {
        Self::Word(card.name().into(), Some(card))
    }

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Number,
            Self::Word(_, Some(_)) => Kind::Card,
            Self::Word(_, None) => Kind::Label,
        }
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self {
            Some(number)
        } else {
            None
        }
    }

    pub(super) fn word(&self) -> Option<&str> {
        if let Self::Word(word, _) = self {
            Some(word)
        } else {
            None
        }
    }

    pub(super) fn owned(&self) -> Value<'static> {
        match self {
            Self::Number(number) => Value::Number(*number),
            Self::Word(word, card) => Value::Word(word.to_string().into(), *card),
        }
    }

    /// For a message, where a word stands in quotes.
    pub(super) fn quoted(&self) -> String {
        self.word().map_or_else(|| self.to_string(), excerpt)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) if number.abs() >= 1e21 => write!(formatter, "{number:e}"),
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Word(word, _) => formatter.write_str(word),
        }
    }
}

#[derive(Clone)]
pub(super) struct FileRow<'a> {
    pub place: Place,
    pub values: Vec<Value<'a>>,
    /// The number of values in each cell, if the row has words.
    pub cells: Vec<usize>,
    /// The start of the line, if the row could be a title.
    pub excerpt: Option<String>,
    /// Whether its first cell is empty: pandas and R head an index so.
    pub has_corner: bool,
}

impl<'a> FileRow<'a> {
    pub fn new(place: Place, values: Vec<Value<'a>>) -> Self {
        Self {
            place,
            values,
            cells: Vec::new(),
            excerpt: None,
            has_corner: false,
        }
    }

    pub fn owned(self) -> FileRow<'static> {
        let Self {
            place,
            values,
            cells,
            excerpt,
            has_corner,
        } = self;
        FileRow {
            place,
            values: values.iter().map(Value::owned).collect(),
            cells,
            excerpt,
            has_corner,
        }
    }

    /// `columns` are in rising order.
    pub fn remove(&mut self, columns: &[usize]) {
        if columns.is_empty() {
            return;
        }
        let mut column = 0..;
        let mut is_kept = || {
            column
                .next()
                .is_some_and(|column| columns.binary_search(&column).is_err())
        };
        self.values.retain(|_| is_kept());
    }
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Of a text, counted from 1.
    Line(u64),
    /// Of an array, counted from 0.
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Row(number) => write!(formatter, "row {number}"),
        }
    }
}
