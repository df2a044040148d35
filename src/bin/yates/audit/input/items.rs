//! The items of a file, and the number that each has in the tests.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use yates::Card;

use super::row::{FileRow, Kind, Value};

/// An item, however it is spelled. The order of identities is the unshuffled order. It depends on no row, or the
/// tests of order would be biased.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Identity {
    Whole(i64),
    Card(Card),
    Label(String),
}

/// Which spellings mean the same item.
#[derive(Clone, Copy)]
pub(super) struct Synonyms {
    pub has_cards: bool,
    folds_case: bool,
}

impl Synonyms {
    /// `As` and `♠A` are one item if nearly all are cards, and `Ann` and `ANN` unless a row has both.
    pub fn of(rows: &[&FileRow]) -> Self {
        let values = rows.iter().flat_map(|row| &row.values);
        let cards = values
            .clone()
            .filter(|value| value.kind() == Kind::Card)
            .count();
        let folding = Self {
            has_cards: 10 * cards >= 9 * values.count(),
            folds_case: true,
        };
        let exact = Self {
            folds_case: false,
            ..folding
        };
        let tells_case_apart = |row: &&FileRow| {
            let mut spellings = HashMap::new();
            let mut words = row.values.iter().filter(|value| value.word().is_some());
            words.any(|word| {
                *spellings
                    .entry(folding.identity(word))
                    .or_insert(exact.identity(word))
                    != exact.identity(word)
            })
        };
        if rows.iter().any(tells_case_apart) {
            exact
        } else {
            folding
        }
    }

    pub fn identity(self, value: &Value) -> Identity {
        match value {
            Value::Number(number) => {
                whole(*number).map_or_else(|| Identity::Label(value.to_string()), Identity::Whole)
            }
            Value::Word(_, Some(card)) if self.has_cards => Identity::Card(*card),
            Value::Word(word, _) => {
                let word = if self.folds_case {
                    word.to_lowercase()
                } else {
                    word.to_string()
                };
                let is_plain = word.bytes().all(|byte| byte.is_ascii_graphic());
                Identity::Label(if is_plain {
                    word
                } else {
                    Vec::from_iter(word.split_whitespace())
                        .join(" ")
                        .replace('’', "'")
                        .nfkc()
                        .collect()
                })
            }
        }
    }
}

/// Up to 2^53, so that no sum of two overflows.
pub(super) fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < 9e15).then_some(number as i64)
}

pub(in crate::audit) struct Items {
    pub size: usize,
    names: Names,
}

enum Names {
    /// The whole numbers from this one on.
    From(i64),
    /// From 0 or from 1. Item 0 is whichever of 0 and the size comes first.
    FromEither(Option<i64>),
    /// An item with copies stands several times in `names`, and has the first of its numbers in `numbers`.
    Listed {
        synonyms: Synonyms,
        names: Vec<Value<'static>>,
        numbers: HashMap<Identity, u32>,
    },
}

impl Items {
    pub fn range(first: i64, size: usize) -> Self {
        Self {
            size,
            names: Names::From(first),
        }
    }

    /// The 52 cards, whose numbers are their codes.
    pub(super) fn cards() -> Self {
        let cards: Vec<_> = (0..52)
            .filter_map(Card::from_code)
            .map(Value::of_card)
            .collect();
        Self::listed(
            cards.iter(),
            Synonyms {
                has_cards: true,
                folds_case: true,
            },
            cards.len(),
        )
    }

    /// Named cards with their copies.
    pub(super) fn of_deck(deck: &[(String, u32)]) -> Self {
        let copies = |(name, copies): &(String, u32)| {
            std::iter::repeat_n(Value::Word(name.clone().into(), None), *copies as usize)
        };
        let cards: Vec<_> = deck.iter().flat_map(copies).collect();
        let synonyms = Synonyms {
            has_cards: false,
            folds_case: true,
        };
        Self::listed(cards.iter(), synonyms, cards.len())
    }

    pub(super) fn from_0_or_1(size: usize) -> Self {
        Self {
            size,
            names: Names::FromEither(None),
        }
    }

    /// A value that is given twice has two copies. If `size` is higher, labels that come later fill it up.
    pub(super) fn listed<'a>(
        values: impl Iterator<Item = &'a Value<'a>>,
        synonyms: Synonyms,
        size: usize,
    ) -> Self {
        let mut keyed: Vec<_> = values
            .map(|value| (synonyms.identity(value), value.owned()))
            .collect();
        keyed.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut names = Vec::new();
        let mut numbers = HashMap::new();
        for (identity, name) in keyed {
            numbers.entry(identity).or_insert(names.len() as u32);
            names.push(name);
        }
        Self {
            size,
            names: Names::Listed {
                synonyms,
                names,
                numbers,
            },
        }
    }

    /// How many copies each item has, at the first of its numbers.
    pub(super) fn copies(&self) -> Vec<u32> {
        let mut copies = vec![1; self.size];
        if let Names::Listed {
            synonyms,
            names,
            numbers,
        } = &self.names
        {
            copies[..names.len()].fill(0);
            for name in names {
                copies[numbers[&synonyms.identity(name)] as usize] += 1;
            }
        }
        copies
    }

    pub(super) fn are_numbers(&self) -> bool {
        !matches!(self.names, Names::Listed { .. })
    }

    /// The item's number, or for one with copies the first.
    pub(super) fn number_of(&mut self, value: &Value) -> Result<u32, String> {
        let size = self.size as i64;
        let given = value.number().and_then(whole);
        let first = match &mut self.names {
            Names::From(first) => *first,
            Names::FromEither(end) => {
                if given.is_some_and(|given| {
                    [0, size].contains(&given) && given == *end.get_or_insert(given)
                }) {
                    return Ok(0);
                }
                let inner = given.filter(|given| (1..size).contains(given));
                return inner
                    .map(|given| given as u32)
                    .ok_or_else(|| out_of_range(value, (*end != Some(0)).into(), size));
            }
            Names::Listed {
                synonyms,
                names,
                numbers,
            } => {
                let identity = synonyms.identity(value);
                if !numbers.contains_key(&identity) && names.len() < self.size {
                    numbers.insert(identity.clone(), names.len() as u32);
                    names.push(value.owned());
                }
                let unknown = || {
                    format!(
                        "{} is not among the {size} items of the other rows",
                        value.quoted()
                    )
                };
                return numbers.get(&identity).copied().ok_or_else(unknown);
            }
        };
        let number = given
            .map(|given| given - first)
            .filter(|number| (0..size).contains(number));
        number
            .map(|number| number as u32)
            .ok_or_else(|| out_of_range(value, first, size))
    }

    /// `None` for a label that never came.
    pub fn name(&self, number: u32) -> Option<Value<'static>> {
        let whole = match &self.names {
            Names::From(first) => first + i64::from(number),
            Names::FromEither(end) if number == 0 => (*end)?,
            Names::FromEither(_) => number.into(),
            Names::Listed { names, .. } => return names.get(number as usize).cloned(),
        };
        Some(Value::Number(whole as f64))
    }
}

fn out_of_range(value: &Value, first: i64, size: i64) -> String {
    format!(
        "{} is not a whole number from {first} to {}",
        value.quoted(),
        first + size - 1
    )
}
