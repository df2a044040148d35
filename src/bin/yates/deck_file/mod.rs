//! The file of `--deck`, as people and deck programs write it. `docs/any-deck.md` has the rules.

mod counts;
mod doubts;
mod line;
mod printing;
mod sections;
mod titles;

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;

use yates::Error;
use yates_input::{Limits, Lines, as_text, open_decoded, refusal};

use self::line::Line;
use crate::flags::number::whole;
use crate::say::{inform, warn};

const LIMITS: Limits = Limits {
    line_bytes: 64 << 10,
    file_bytes: 16 << 20,
};

/// Twice the most cards, since some lines are left out.
const MAX_FILLED_LINES: usize = 200_000;

/// Each different name with its copies, in the order of the file. Validating a request checks the names.
pub(crate) fn read_deck(path: &Path, is_literal: bool) -> Result<Vec<(String, u32)>, Error> {
    let input = open_decoded("deck", path).map_err(|error| with_hint(error, path))?;
    let file = yates_input::name(path);
    let fault = |cause: String| refusal!("deck {file}: {cause}");
    let lines = filled_lines(input).map_err(|error| fault(error.to_string()))?;
    let (cards, left_out) = if is_literal {
        let cards = counts::as_written(lines).map_err(fault)?;
        for doubt in doubts::warnings(&cards) {
            warn(format_args!("deck {file}: {doubt}"));
        }
        (cards, Vec::new())
    } else {
        sections::main_deck(lines).map_err(fault)?
    };
    let left_out = match left_out[..] {
        [] => String::new(),
        _ => format!("; left out {}", left_out.join(", ")),
    };
    if cards.is_empty() {
        return Err(fault(format!(
            "there are no cards{left_out}: write a line for each kind, as 24 Forest"
        )));
    }
    let kinds = kinds_of(&cards).map_err(fault)?;
    inform(format_args!(
        "read {} of {} from {file}{left_out}",
        counted(line::cards_in(&cards), "card"),
        counted(kinds.len() as u64, "kind")
    ));
    Ok(kinds)
}

fn with_hint(error: Error, path: &Path) -> Error {
    match whole::<u32>(&path.to_string_lossy()) {
        Ok(decks) => {
            let hint = format!("to shuffle so many decks together, write --decks {decks}");
            refusal!("{error}\n{hint}")
        }
        Err(_) => error,
    }
}

fn filled_lines(input: impl Read) -> io::Result<Vec<Line>> {
    let mut lines = Lines::new(input, LIMITS);
    let mut filled = Vec::new();
    while lines.advance()? {
        // Joining files leaves their byte order marks at the start of lines.
        let text = as_text(&lines.line, lines.number)?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        if filled.len() == MAX_FILLED_LINES {
            return Err(io::Error::other(format!(
                "line {}: at most {MAX_FILLED_LINES} lines may have text",
                lines.number
            )));
        }
        filled.push(Line::new(lines.number, text));
    }
    Ok(filled)
}

fn kinds_of(cards: &[Line]) -> Result<Vec<(String, u32)>, String> {
    let mut kinds: Vec<(String, u32)> = Vec::new();
    let mut numbers = HashMap::new();
    for card in cards {
        let number = *numbers.entry(&card.name).or_insert_with(|| {
            kinds.push((card.name.clone(), 0));
            kinds.len() - 1
        });
        let copies = &mut kinds[number].1;
        *copies = copies
            .checked_add(card.copies())
            .ok_or_else(|| card.too_many())?;
    }
    Ok(kinds)
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
