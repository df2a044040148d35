//! Telling a title from the header of a table.

use super::spelling::{Entry, Spelling, is_space};

const SEPARATORS: [u8; 3] = *b",;\t";

/// So much of a list shows how many columns it has.
const MAX_ENTRIES: usize = 100;
const MAX_BYTES: usize = 1 << 20;

/// The first entries that aren't blank, beginning with the header.
#[derive(Default)]
pub(super) struct FirstEntries {
    /// The width of each for each separator: if a comma before a space is one, and if it is only prose.
    widths: Vec<[[usize; 3]; 2]>,
    bytes: usize,
}

impl FirstEntries {
    pub fn wants_more(&self) -> bool {
        self.widths.len() < MAX_ENTRIES && self.bytes <= MAX_BYTES
    }

    pub fn add(&mut self, entry: &[u8], spelling: Spelling) {
        self.bytes += entry.len();
        if self.bytes <= MAX_BYTES && !spelling.is_blank(entry) {
            let widths = |has_prose| {
                SEPARATORS.map(|separator| width(entry, spelling, separator, has_prose))
            };
            self.widths.push([false, true].map(widths));
        }
    }

    /// Whether most entries have several columns, and the first has too few to be their header.
    pub fn begins_with_title(&self, spelling: Spelling) -> bool {
        let is_title = |has_prose: bool| {
            let mut has_columns = false;
            for separator in 0..SEPARATORS.len() {
                let widths = self
                    .widths
                    .iter()
                    .map(|widths| widths[usize::from(has_prose)][separator]);
                let mut widths = Vec::from_iter(widths);
                let Some(&first) = widths.first() else {
                    return false;
                };
                widths.sort_unstable();
                let usual = widths[(widths.len() - 1) / 2];
                // R leaves the column of row names out of its header.
                if usual > 1 && first > 1 && first + 1 >= usual {
                    return false;
                }
                has_columns |= usual > 1;
            }
            has_columns
        };
        is_title(true) || spelling.entry == Entry::Record && is_title(false)
    }
}

/// The number of cells up to the last that isn't empty. With `has_prose`, `Doe, Jo` is one.
fn width(entry: &[u8], spelling: Spelling, separator: u8, has_prose: bool) -> usize {
    let mut cells = 0;
    let mut width = 0;
    for cell in spelling.cells(entry, separator) {
        let mut letters = spelling.letters(cell);
        let is_prose =
            has_prose && separator == b',' && cells > 0 && letters.clone().next() == Some(b' ');
        cells += usize::from(!is_prose);
        if letters.any(|letter| letter != b'"' && !is_space(letter)) {
            width = cells;
        }
    }
    width
}

/// Whether an entry is the line by which a file tells Excel its separator, such as `sep=;`.
pub(super) fn names_the_separator(entry: &[u8], spelling: Spelling) -> bool {
    let letters = spelling
        .letters(entry)
        .filter(|&letter| letter != b'"')
        .take(12);
    let text = Vec::from_iter(letters).to_ascii_lowercase();
    text.starts_with(b"sep=") && text.trim_ascii().len() <= "sep=,".len()
}
