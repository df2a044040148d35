//! Which format a text has. One that is known is read by its own rules or refused by its name.

use super::dotted::dotted_hands;

/// A way to write bridge deals.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    /// Portable Bridge Notation.
    Pbn,
    /// That of online play.
    Lin,
    /// Hands such as `AQ5.KJ2.T98.8432`.
    DottedHands,
}

impl Format {
    /// How much of a text shows its format.
    pub const START_BYTES: usize = 256 << 10;

    /// That of a text which begins so.
    pub fn of(start: &str) -> Option<Self> {
        let plain = start.replace(' ', "").to_ascii_lowercase();
        let mut lin_deals = plain.split("md|").skip(1).map(str::as_bytes);
        let mut dotted = start.split(['\n', '\r']).flat_map(dotted_hands);
        if lin_deals.any(|deal| matches!(deal, [b'0'..=b'4', b's' | b',', ..])) {
            Some(Self::Lin)
        } else if plain.contains("[deal\"") || plain.contains("[board\"") {
            Some(Self::Pbn)
        } else {
            dotted.nth(3).map(|_| Self::DottedHands)
        }
    }
}

/// What a text is that has none of those formats and no plain rows either, and what to write instead.
pub fn other_format(start: &str) -> Option<(&'static str, &'static str)> {
    const ACTIONS: &str = "use printoneline or printpbn";
    let has = |marks: &[&str]| marks.iter().any(|mark| start.contains(mark));
    let has_line = |first: &str, rest: &str| {
        let mut lines = start.lines().filter_map(|line| line.strip_prefix(first));
        lines.any(|line| line.contains(rest))
    };
    let controls = (1..32)
        .filter(|&byte: &u8| !byte.is_ascii_whitespace() && start.contains(char::from(byte)));
    let is_deals_title = |line: &str| {
        line.split(':')
            .next()?
            .strip_prefix("Deal ")?
            .parse::<u64>()
            .ok()
    };
    Some(if has(&["\0"]) || controls.count() > 2 {
        (
            "binary, like the format raw, which doesn't say how long a row is",
            "write npy or csv",
        )
    } else if has(&["{"]) && has(&["\":", "':"]) {
        (
            "JSON objects, like the jsonl of deals and tallies",
            "write csv, or a list for each row",
        )
    } else if start.lines().filter_map(is_deals_title).nth(1).is_some() {
        (
            "deals in the format text, which is laid out for people",
            "write csv, npy or pbn",
        )
    } else if has_line("tried ", " matched") || has_line("kind,expression,", "") {
        (
            "a tally, which holds no deals",
            "leave out --average and --frequency",
        )
    } else if start.lines().any(is_side_by_side) {
        (
            "what printall, printew and print lay out for people",
            ACTIONS,
        )
    } else if has_line("Generated ", " hands") || has_line("Frequency ", ":") {
        ("what printes, average and frequency write", ACTIONS)
    } else if has_line("[1] ", "") || has_line(" [1] ", "") {
        (
            "from R's print, which numbers and wraps its lines",
            "use write.table",
        )
    } else if has(&["["]) && has(&[" ... ", " ...,", " ...\n"]) {
        (
            "cut short, since numpy has left values out at the three dots",
            "use numpy.save",
        )
    } else {
        return None;
    })
}

/// One suit of several hands, as in `A Q 5               K J 2 `.
fn is_side_by_side(line: &str) -> bool {
    let is_rank = |piece: &str| piece.len() == 1 && "AKQJT98765432-".contains(piece);
    let has_second_column =
        matches!(line.as_bytes().get(18..21), Some([b' ', b' ', rank]) if *rank != b' ');
    let has_first_column = matches!(line.as_bytes(), [_, b' ', rank, ..] if *rank != b' ');
    let has_columns = has_first_column && has_second_column && line.ends_with(' ');
    has_columns && line.split_whitespace().all(is_rank)
}
