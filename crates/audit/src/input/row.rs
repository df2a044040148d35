//! A row as a file has it, and reading its cells.

use std::fmt::Display;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use crate::MAX_SIZE;
use crate::item::Item;

/// Words come again and again, and are slow to read. So this many short ones are remembered.
const MAX_REMEMBERED_WORDS: usize = 100_000;

#[derive(Default)]
pub(super) struct Row {
    /// As in `line 1`.
    pub place: (&'static str, u64),
    pub items: Vec<Item>,
    /// Where the items of each cell end. Empty cells at the row's end are left out.
    pub ends: Vec<usize>,
}

impl Row {
    pub fn cells(&self, columns: Range<usize>) -> &[Item] {
        let start = |column: usize| self.ends[..column.min(self.ends.len())].last();
        &self.items[*start(columns.start).unwrap_or(&0)..*start(columns.end).unwrap_or(&0)]
    }

    pub fn cell(&self, column: usize) -> &[Item] {
        self.cells(column..column + 1)
    }

    pub fn fault(&self, cause: impl Display) -> String {
        format!("{} {}: {cause}", self.place.0, self.place.1)
    }
}

#[derive(Default)]
pub(super) struct Vocabulary {
    words: FxHashMap<Box<str>, Item>,
    /// A deck's cards by their codes, and their names in lower case. A name is one item, even if it is `2 3`.
    pub deck: Vec<Item>,
    names: FxHashSet<String>,
}

impl Vocabulary {
    pub fn new(deck: Option<&[(String, u32)]>) -> Self {
        let mut words = Self::default();
        for (name, _) in deck.unwrap_or_default() {
            let card = words.item(unwrapped(name));
            words.names.insert(unwrapped(name).to_lowercase());
            words.deck.push(card);
        }
        words
    }

    pub fn row<'a>(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Row, String> {
        let (place, mut items, mut ends) = (("line", line), Vec::new(), Vec::new());
        for cell in cells {
            match plain_number(cell) {
                Some(number) => items.push(Item::Number(number)),
                None => self.add_cell(unwrapped(&String::from_utf8_lossy(cell)), &mut items),
            }
            ends.push(items.len());
            if items.len().max(ends.len()) > 2 * MAX_SIZE {
                return Err(format!(
                    "line {line}: an audit takes at most {MAX_SIZE} items"
                ));
            }
        }
        ends.dedup_by(|_, end| *end == items.len());
        Ok(Row { place, items, ends })
    }

    /// A cell of numbers, of cards or of names between bars holds several items. Any other is one label.
    fn add_cell(&mut self, cell: &str, items: &mut Vec<Item>) {
        let has_names = cell.contains('|');
        let is_gap = |letter| matches!(letter, ',' | ';') || is_wrapping(letter);
        let pieces = cell.split(|letter| letter == '|' || !has_names && is_gap(letter));
        let pieces = pieces.map(unwrapped).filter(|piece| !piece.is_empty());
        let before = items.len();
        items.extend(pieces.take(2 * MAX_SIZE + 1).map(|piece| self.item(piece)));
        let added = &items[before..];
        if added.len() > 1 && !has_names {
            let are_numbers = added.iter().all(|item| item.number().is_some());
            // A slip among cards is left on its own, so that an error can name it.
            let are_cards = 2 * added.iter().filter(|item| item.is_card()).count() > added.len();
            if !are_numbers && !are_cards || self.names.contains(&cell.to_lowercase()) {
                items.truncate(before);
                items.push(self.item(cell));
            }
        }
    }

    pub fn item(&mut self, text: &str) -> Item {
        let is_whole = |number: &f64| *number as i64 as f64 == *number && number.abs() < 9e15;
        match text.parse().ok().filter(is_whole) {
            // `+2` is another card than `2`.
            Some(number) if !text.starts_with('+') => return Item::Number(number as i64),
            _ if self.words.contains_key(text) => return self.words[text].clone(),
            _ if self.words.len() == MAX_REMEMBERED_WORDS || text.len() > 200 => self.words.clear(),
            _ => {}
        }
        let plain = Vec::from_iter(text.split_whitespace()).join(" ");
        let label = Item::Label(String::from_iter(plain.replace('’', "'").nfkc()).into());
        // The longest card is ten, a suit's symbol and its variation selector.
        let card = Some(text).filter(|text| text.len() <= 8 && !text.contains(['.', '-']));
        let item = card.and_then(|text| text.parse().ok()).map(Item::Card);
        let item = item.unwrap_or(label);
        self.words.insert(text.into(), item.clone());
        item
    }
}

/// Most cells are only a few digits, which this reads far faster.
fn plain_number(cell: &[u8]) -> Option<i64> {
    let digits = Some(cell.trim_ascii()).filter(|digits| (1..10).contains(&digits.len()))?;
    let append =
        |number, digit: &u8| Some(10 * number + i64::from(char::from(*digit).to_digit(10)?));
    digits.iter().try_fold(0, append)
}

/// Quotes and brackets come from spreadsheets and printed lists.
fn is_wrapping(letter: char) -> bool {
    let is_bracket = matches!(letter, '[' | ']' | '(' | ')' | '{' | '}');
    is_bracket || letter.is_whitespace() || matches!(letter, '"' | '\'' | '\u{feff}' | '\u{200b}')
}

/// A name such as `Snatch (red)` keeps its end.
fn unwrapped(text: &str) -> &str {
    match text.trim_matches(is_wrapping) {
        inside if !inside.contains(['(', '"']) => inside,
        _ => text.trim_start_matches(is_wrapping).trim_end(),
    }
}
