//! The titles of a deck's parts.

use super::line::is_number;

/// Whether `title`, in lower case, heads cards that are dealt.
pub(super) fn is_dealt(title: &str) -> bool {
    let of_pokemon = matches!(title, "pokémon" | "pokemon" | "trainer" | "energy");
    of_pokemon || matches!(title, "deck" | "main" | "mainboard" | "main deck" | "#main")
}

/// The part that a title or a tag names, if that part is not dealt.
pub(super) fn part_left_out(title: &str) -> Option<&'static str> {
    Some(match &*title.to_lowercase() {
        "sideboard" | "side deck" | "!side" => "Sideboard",
        "commander" => "Commander",
        "companion" => "Companion",
        "maybeboard" => "Maybeboard",
        "extra deck" | "#extra" => "Extra Deck",
        "about" => "About",
        _ => return None,
    })
}

/// A line's words in lower case, and any number after them, as in `Energy: 3` or `Sideboard (15)`.
pub(super) fn as_title(text: &str) -> (String, Option<&str>) {
    let (words, number) = text.split_once([':', '(']).unwrap_or((text, ""));
    let number = number.trim_matches([' ', ')', ':']);
    match number {
        "" => (words.trim().to_lowercase(), None),
        _ if is_number(number) => (words.trim().to_lowercase(), Some(number)),
        _ => (text.to_lowercase(), None),
    }
}
