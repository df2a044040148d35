//! What is shuffled or drawn.

use std::fmt;
use std::rc::Rc;

use yates_core::Card;

/// Their order is the unshuffled one. It depends on no row, or the tests of order would be biased.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Item {
    Number(i64),
    Card(Card),
    Label(Rc<str>),
}

impl Item {
    pub fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn is_card(&self) -> bool {
        matches!(self, Self::Card(_))
    }

    pub fn lower_case(&self) -> Self {
        match self {
            Self::Label(text) => Self::Label(text.to_lowercase().into()),
            _ => self.clone(),
        }
    }

    /// For a message, where a label stands in quotes.
    pub fn quoted(&self) -> String {
        match self {
            Self::Label(text) => yates_core::text::excerpt(text),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Card(card) => write!(formatter, "{card}"),
            Self::Label(text) => formatter.write_str(text),
        }
    }
}
