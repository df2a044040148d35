//! Which format a text has. One that is known is read by its own rules or refused by its name, never guessed at.

use std::collections::HashSet;

use yates::Rank;

use super::dotted::dotted_hands;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum InputFormat {
    Pbn,
    Lin,
    /// Hands such as `AQ5.KJ2.T98.8432`.
    DottedHands,
    Rows,
}

impl InputFormat {
    /// How much of a text shows its format.
    pub const START_BYTES: usize = 256 << 10;

    pub fn of(start: &str) -> Result<Self, &'static str> {
        let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let controls: HashSet<_> = start.bytes().filter(is_binary).collect();
        let plain = start.replace(' ', "").to_ascii_lowercase();
        let has_lin_deal = |(at, tag): (usize, &str)| {
            matches!(
                plain.as_bytes()[at + tag.len()..],
                [b'0'..=b'4', b's' | b',', ..]
            )
        };
        let is_binary = controls.contains(&0) || controls.len() > 2;
        let is_pbn = plain.contains("[deal\"") || plain.contains("[board\"");
        let has_quoted_key = plain.contains("\":") || plain.contains("':");
        let has_dotted_deal = start
            .split(['\n', '\r'])
            .flat_map(dotted_hands)
            .nth(3)
            .is_some();
        let has_ellipsis = [" ... ", " ...,", " ...\n"]
            .iter()
            .any(|dots| start.contains(dots));
        if is_binary {
            Err(
                "it is binary, like the format raw, which doesn't say how long a row is: write npy or csv",
            )
        } else if plain.match_indices("md|").any(has_lin_deal) {
            Ok(Self::Lin)
        } else if is_pbn {
            Ok(Self::Pbn)
        } else if plain.contains('{') && has_quoted_key {
            Err(
                "a JSON object is no row, as in the jsonl of deals and tallies: write csv, or a list for each row",
            )
        } else if has_dotted_deal {
            Ok(Self::DottedHands)
        } else if plain.contains('[') && has_ellipsis {
            Err("numpy has left values out at the three dots: write the array with numpy.save")
        } else {
            Ok(Self::Rows)
        }
    }
}

/// What a line belongs to, if that is a known layout without rows.
pub(super) fn refusal(line: &str) -> Option<&'static str> {
    let is_deals_title = line.strip_prefix("Deal ").is_some_and(|rest| {
        let after_index = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        after_index != rest && (after_index.is_empty() || after_index.starts_with(": board "))
    });
    let is_summary = line.starts_with("tried ") && line.contains(" matched");
    let is_tally = is_summary || line.starts_with("kind,expression,");
    let is_closing_count = line.starts_with("Generated ") && line.ends_with(" hands");
    let is_frequency_title = line.starts_with("Frequency ") && line.ends_with(':');
    if is_deals_title {
        Some("deals in the format text are laid out for people: write csv, npy or pbn")
    } else if is_tally {
        Some("a tally holds no deals: leave out --average and --frequency")
    } else if is_side_by_side(line) {
        Some("printall, printew and print lay deals out for people: use printoneline or printpbn")
    } else if line.trim_start().starts_with("[1] ") {
        Some("R's print numbers and wraps its lines: write the rows with write.table")
    } else if is_closing_count || is_frequency_title {
        Some(
            "what printes, average and frequency write holds no deals: use printoneline or printpbn",
        )
    } else {
        None
    }
}

/// One suit of several hands, as in `A Q 5               K J 2 `.
fn is_side_by_side(line: &str) -> bool {
    let is_rank = |piece: &str| {
        piece == "-"
            || Rank::ALL
                .iter()
                .any(|rank| piece.chars().eq([rank.letter()]))
    };
    let has_second_column =
        matches!(line.as_bytes().get(18..21), Some([b' ', b' ', rank]) if *rank != b' ');
    let has_first_column = matches!(line.as_bytes(), [_, b' ', rank, ..] if *rank != b' ');
    let has_columns = has_first_column && has_second_column && line.ends_with(' ');
    has_columns && line.split_whitespace().all(is_rank)
}
