//! Lines that may mean something else than they are read as. They are errors, or with `--literal` warnings.

use std::collections::HashSet;

use yates_core::text::excerpt;

use super::counts::is_header;
use super::line::{Line, is_number, split_digits};
use super::printing::set_code;
use super::titles::{as_title, part_left_out};

const COUNT_FIRST: &str = "a count comes first, and then a space, as in 24 Forest";
const NUMBER_IN_NAME: &str = "if the number is part of the name, put a count of 1 before each card";
const TITLE: &str = "if that is a title or a comment, remove it";
const COLUMNS: &str =
    "if that has several columns or empty cells, keep only the count and the name";

pub(super) fn refuse_other_formats(lines: &[Line]) -> Result<(), String> {
    let mut texts = lines
        .iter()
        .map(|line| &*line.name)
        .filter(|text| !text.starts_with('#'));
    let Some(first) = texts.next() else {
        return Ok(());
    };
    let begins_with = |starts: &[&str]| starts.iter().any(|start| first.starts_with(start));
    let is_base_64 = first
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    let has_set_first = |line: &Line| {
        let (digits, rest) = split_digits(&line.name);
        !digits.is_empty() && rest.trim_start().starts_with('[') && rest.contains("] ")
    };
    let format = if begins_with(&["<?xml", "<Deck", "<deck", "<cockatrice", "<!"]) {
        "XML or HTML, such as MTGO's .dek"
    } else if matches!(first, "{" | "[") || begins_with(&["{\"", "[\"", "[{"]) {
        "JSON"
    } else if begins_with(&["[metadata]"]) {
        "Forge's .dck"
    } else if begins_with(&["ydke://", "http://", "https://"]) {
        "a link to a deck"
    } else if is_base_64 && first.len() >= 20 && texts.next().is_none() {
        "a deck code, such as Hearthstone's"
    } else if 2 * lines.iter().filter(|line| has_set_first(line)).count() > lines.len() {
        "the format of XMage or Magic Workstation"
    } else {
        return Ok(());
    };
    Err(format!(
        "it is {format}, which isn't read: export the deck as text, with lines like 24 Forest"
    ))
}

pub(super) fn refuse_unclear_names(cards: &[Line]) -> Result<(), String> {
    let Some(first) = cards.first() else {
        return Ok(());
    };
    let is_bare = first.count.is_none();
    let ends_in_number = |card: &Line| {
        let last_word = card.name.rsplit_once(char::is_whitespace);
        last_word.is_some_and(|(_, word)| is_number(word))
    };
    let with_cells = cards.iter().filter(|card| has_several_cells(&card.name));
    let is_table = 2 * with_cells.count() > cards.len();
    let names = HashSet::<&str>::from_iter(cards.iter().map(|card| &*card.name));
    let advice_for = |card: &Line| {
        let name = &*card.name;
        // Titles don't count among bare names, but no card looks like these.
        let heads_a_part = card.follows_gap
            && matches!(
                part_left_out(&as_title(name).0),
                Some("Sideboard" | "Maybeboard")
            );
        let is_title = heads_a_part || name.ends_with(':') || name.starts_with("```");
        let is_other_printing = name.rsplit_once(' ').is_some_and(|(bare, word)| {
            names.contains(bare)
                && set_code(word)
                    .is_some_and(|code| code == code.to_uppercase() && !is_number(code))
        });
        let is_title = is_title || card.number == first.number && is_header(card);
        let of_printing = "if that only names a set, remove it, so that the printings add up";
        advice_on(card, is_title, is_table).or(is_other_printing.then_some(of_printing))
    };
    let below_header = &cards[usize::from(cards.len() > 1 && is_header(first))..];
    if is_bare && below_header.iter().all(ends_in_number) {
        return Err(format!(
            "{}, ends in a number, as every line does: if that is a count, write it first, as in 24 Forest; \
             {NUMBER_IN_NAME}",
            below_header[0]
        ));
    }
    match cards
        .iter()
        .find_map(|card| Some((card, advice_for(card)?)))
    {
        Some((card, advice)) => Err(format!(
            "{card}, is ambiguous: {advice}; if it is right as it stands, add --literal"
        )),
        None => Ok(()),
    }
}

/// For cards that are taken as they are written.
pub(super) fn warnings(cards: &[Line]) -> Vec<String> {
    let gap = cards
        .windows(2)
        .find(|pair| pair[1].number > pair[0].number + 1);
    let gap = gap.map(|pair| {
        format!(
            "line {} is empty, but the cards after it are in the deck too: remove any sideboard or title",
            pair[0].number + 1
        )
    });
    gap.into_iter()
        .chain(cards.iter().find_map(warning_of))
        .collect()
}

fn warning_of(card: &Line) -> Option<String> {
    let name = &*card.name;
    let is_title = ["#", "//", "```"].iter().any(|mark| name.starts_with(mark))
        || name.ends_with(':')
        || is_header(card)
        || matches!(&*name.to_lowercase(), "deck" | "main deck" | "sideboard");
    let odd_space = "it has a space that is no ordinary one, so a name that you type won't fit it";
    let has_odd_space = name.contains(['\u{a0}', '\u{200b}']);
    let advice = advice_on(card, is_title, true).or(has_odd_space.then_some(odd_space))?;
    Some(format!(
        "line {} is taken for a card called {}: {advice}",
        card.number,
        excerpt(name)
    ))
}

/// What to do about a doubtful line. It may look like a title, and the file may be a table.
fn advice_on(card: &Line, is_title: bool, is_table: bool) -> Option<&'static str> {
    match card.count {
        None if has_count_in_another_form(&card.name) => Some(COUNT_FIRST),
        None if is_title => Some(TITLE),
        Some(_) if card.name.starts_with("of ") => Some(NUMBER_IN_NAME),
        _ => (is_table && has_several_cells(&card.name)).then_some(COLUMNS),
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

/// In a name, a space comes after a comma.
fn has_several_cells(name: &str) -> bool {
    let mut later_cells = name.split([',', ';']).skip(1);
    later_cells.any(|cell| !cell.starts_with(char::is_whitespace))
}
