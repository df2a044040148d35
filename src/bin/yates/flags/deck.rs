//! The file of `--deck`: a line for each kind of card, as `24 Forest`, or for each card.

use std::collections::HashMap;
use std::path::Path;

use yates::Error;
use yates::text::excerpt;

use super::number::whole;
use crate::files::{self, read_bytes};
use crate::say::{inform, warn};

/// Room for the most cards, each on a line of its own.
const MAX_FILE_BYTES: usize = 16 << 20;

/// What heads a list of cards that has no counts.
const TITLES: [&str; 8] = [
    "card",
    "cards",
    "card name",
    "name",
    "names",
    "deck",
    "main deck",
    "sideboard",
];

/// A line that isn't empty.
struct Line<'a> {
    number: usize,
    text: &'a str,
    /// The digits of its count, if it has one.
    count: Option<&'a str>,
    name: &'a str,
}

/// Each different name with its copies, in the order of the file. Validating a request checks the names.
pub(crate) fn read_deck(path: &Path) -> Result<Vec<(String, u32)>, Error> {
    let bytes = read_bytes("deck", path, MAX_FILE_BYTES).map_err(|error| with_hint(error, path))?;
    let file = files::name(path);
    let fault = |cause: String| Error::invalid("deck", format!("deck {file}: {cause}"));
    let text = as_text(&bytes).map_err(fault)?;
    let lines = lines_of(&text);
    let kinds = kinds_of(&lines).map_err(fault)?;
    let doubts = [gap_between(&lines), lines.iter().find_map(Line::doubt)];
    for doubt in doubts.into_iter().flatten() {
        warn(format_args!("deck {file}: {doubt}"));
    }
    let cards: u64 = kinds.iter().map(|&(_, copies)| u64::from(copies)).sum();
    inform(format_args!(
        "read {} of {} from {file}",
        counted(cards, "card"),
        counted(kinds.len() as u64, "kind")
    ));
    Ok(kinds)
}

fn with_hint(error: Error, path: &Path) -> Error {
    match whole::<u32>(&path.to_string_lossy()) {
        Ok(decks) => {
            let hint = format!("to shuffle so many decks together, write --decks {decks}");
            Error::invalid("deck", format!("{error}\n{hint}"))
        }
        Err(_) => error,
    }
}

/// With LF at the end of each line.
fn as_text(bytes: &[u8]) -> Result<String, String> {
    let text = String::from_utf8_lossy(bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // A guess at the encoding would give the cards other names.
    let mut numbered = text.lines().zip(1..);
    match numbered.find(|(line, _)| line.contains(char::REPLACEMENT_CHARACTER)) {
        Some((line, number)) => Err(format!(
            "line {number}, {}, is not UTF-8: save the file in that encoding",
            excerpt(line)
        )),
        None => Ok(text),
    }
}

fn lines_of(text: &str) -> Vec<Line<'_>> {
    let numbered = text.lines().map(content_of).zip(1..);
    let filled = numbered.filter(|(text, _)| !text.is_empty());
    filled
        .map(|(text, number)| Line::new(number, text))
        .collect()
}

fn content_of(line: &str) -> &str {
    // Joining files leaves their byte order marks at the start of lines.
    let line = line.trim_start_matches('\u{feff}').trim();
    // A spreadsheet quotes a line with a comma, and no name has a quote.
    let unquoted = line
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    unquoted.map_or(line, str::trim)
}

fn kinds_of(lines: &[Line]) -> Result<Vec<(String, u32)>, String> {
    let with_count = lines.iter().find(|line| line.count.is_some());
    let without_count = lines.iter().find(|line| line.count.is_none());
    match (with_count, without_count) {
        (None, None) => {
            return Err("there are no cards: write a line for each kind, as 24 Forest".into());
        }
        (Some(with), Some(without)) => {
            return Err(format!(
                "{with}, begins with a count, but {without}, doesn't: give every card a count, and remove any \
                 title or comment"
            ));
        }
        _ => {}
    }
    let mut kinds: Vec<(String, u32)> = Vec::new();
    let mut numbers = HashMap::new();
    for line in lines {
        let number = *numbers.entry(line.name).or_insert_with(|| {
            kinds.push((line.name.into(), 0));
            kinds.len() - 1
        });
        let copies = &mut kinds[number].1;
        *copies = copies
            .checked_add(line.copies()?)
            .ok_or_else(|| line.too_many())?;
    }
    Ok(kinds)
}

fn gap_between(lines: &[Line]) -> Option<String> {
    let pair = lines
        .windows(2)
        .find(|pair| pair[1].number > pair[0].number + 1)?;
    Some(format!(
        "line {} is empty, but the cards after it are in the deck too: remove any sideboard or title",
        pair[0].number + 1
    ))
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The digits that `text` begins with, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl<'a> Line<'a> {
    fn new(number: usize, text: &'a str) -> Self {
        let (digits, rest) = split_digits(text);
        let rest = rest.strip_prefix(['x', 'X']).unwrap_or(rest);
        let has_count = !digits.is_empty() && rest.starts_with(char::is_whitespace);
        Self {
            number,
            text,
            count: has_count.then_some(digits),
            name: if has_count { rest.trim_start() } else { text },
        }
    }

    fn copies(&self) -> Result<u32, String> {
        let Some(digits) = self.count else {
            return Ok(1);
        };
        let has_sign_in_count = self.text[digits.len()..].starts_with(['x', 'X']);
        let after_sign = self.name.strip_prefix(['x', 'X', '×']).unwrap_or_default();
        let has_lone_sign = after_sign.starts_with(char::is_whitespace);
        if has_lone_sign && !has_sign_in_count {
            return Err(format!(
                "{self}, is ambiguous: write the count as {digits} or {digits}x, with no space before the x"
            ));
        }
        match digits.parse() {
            Ok(0) => Err(format!("{self}, has a count of 0: remove it")),
            Ok(copies) => Ok(copies),
            Err(_) => Err(self.too_many()),
        }
    }

    fn too_many(&self) -> String {
        format!("{self}, makes more cards than a deck can hold")
    }

    /// A warning if the name seems to hold more than a name.
    fn doubt(&self) -> Option<String> {
        let name = self.name;
        let has_count = self.count.is_some();
        let advice = if !has_count && has_count_in_another_form(name) {
            "a count comes first, and then a space, as in 24 Forest"
        } else if !has_count && is_title(name) {
            "if that is a title or a comment, remove it"
        } else if has_count && name.starts_with("of ") {
            "if the number is part of the name, put a count of 1 before each card"
        } else if has_several_cells(name) {
            "if that has several columns or empty cells, keep only the count and the name"
        } else if name.contains(['\u{a0}', '\u{200b}']) {
            "it has a space that is no ordinary one, so a name that you type won't fit it"
        } else {
            return None;
        };
        Some(format!(
            "line {} is taken for a card called {}: {advice}",
            self.number,
            excerpt(name)
        ))
    }
}

impl std::fmt::Display for Line<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "line {}, {}", self.number, excerpt(self.text))
    }
}

/// As in `24,Forest`, `24xForest`, `Forest;24`, `Forest: 24`, `Forest x24` or `Forest (24)`.
fn has_count_in_another_form(name: &str) -> bool {
    let (digits, rest) = split_digits(name);
    let has_count_first =
        !digits.is_empty() && rest.len() > 1 && rest.starts_with([',', ';', 'x', '×']);
    let unwrapped = name.trim_end_matches([')', 'x']);
    let before_count = unwrapped.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_set_off = [",", ";", ":", "=", "(", " x", " X", "×"]
        .iter()
        .any(|mark| before_count.trim_end().ends_with(mark));
    has_count_first || (before_count != unwrapped && is_set_off)
}

fn is_title(name: &str) -> bool {
    let is_comment = ["#", "//", "```"].iter().any(|mark| name.starts_with(mark));
    is_comment || name.ends_with(':') || TITLES.contains(&&*name.to_lowercase())
}

/// In a name, a space comes after a comma.
fn has_several_cells(name: &str) -> bool {
    let mut later_cells = name.split([',', ';']).skip(1);
    later_cells.any(|cell| !cell.starts_with(char::is_whitespace))
}
