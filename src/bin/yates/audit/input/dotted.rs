//! Finding hands such as `AQ5.KJ.T98.6432` in a line.

use yates::boards::Seat;

pub(super) struct DottedHand<'a> {
    pub text: &'a str,
    /// The seat that is named just before it, and whether that is as in PBN's `N:`.
    pub seat: Option<usize>,
    pub has_colon: bool,
}

pub(super) fn dotted_hands(line: &str) -> impl Iterator<Item = DottedHand<'_>> {
    let line = if line.starts_with('#') { "" } else { line };
    let is_gap = |letter: char| letter.is_whitespace() || ",;|=\"'[]()".contains(letter);
    let words = line
        .split(is_gap)
        .flat_map(|word| word.split_inclusive(':'))
        .filter(|word| !word.is_empty());
    let pairs = std::iter::once("").chain(words.clone()).zip(words);
    pairs
        .filter(|(_, word)| is_hand(word))
        .map(|(before, text)| DottedHand {
            text,
            seat: Seat::named(before.trim_end_matches(':')).map(|seat| seat as usize),
            has_colon: before.ends_with(':'),
        })
}

/// Three dots and about the right length are enough, so that a slip in a hand is an error.
fn is_hand(word: &str) -> bool {
    let is_rank = |byte: &u8| b"AKQJTakqjt".contains(byte) || byte.is_ascii_digit();
    let has_the_form = word.len() <= 24 && word.matches('.').count() == 3;
    let is_address = || word.parse::<std::net::Ipv4Addr>().is_ok();
    has_the_form && (12..=17).contains(&word.bytes().filter(is_rank).count()) && !is_address()
}
