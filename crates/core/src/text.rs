//! Users' text in messages: short, and never with a key in it.

/// How the text of a key begins.
pub(crate) const KEY_LABEL: &str = "yates-secret-";

/// So many hexadecimal digits in a row may be most of a key whose label was left out. Ids are shorter.
const KEY_LIKE_DIGITS: usize = 48;

/// `text` in quotes and [redacted], cut short so that an error fits a terminal and a header.
pub fn excerpt(text: &str) -> String {
    let text = redacted(text);
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Whether `letter` breaks or reorders the line that it is shown in: a control character, a separator of lines or
/// paragraphs, or one that overrides the direction of writing.
///
/// ```
/// assert!("abc\u{202e}".contains(yates_core::text::garbles_text));
/// ```
pub fn garbles_text(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` without the digits of any key that has its label. A commitment or a hash stays.
///
/// ```
/// assert_eq!(yates_core::text::without_keys("no seed yates-secret-01ab"), "no seed yates-secret-…");
/// ```
pub fn without_keys(text: &str) -> String {
    with_keys_replaced(text, usize::MAX, |_| "…".into())
}

/// `text` without anything that may be a key, with its label or without. This is for errors and logs, and must
/// come before the text is cut or split.
///
/// ```
/// assert_eq!(yates_core::text::redacted(&format!("no seed {}", "5a".repeat(32))), "no seed …");
/// ```
pub fn redacted(text: &str) -> String {
    with_keys_replaced(text, KEY_LIKE_DIGITS, |_| "…".into())
}

/// Like [`redacted`], but all else keeps its offset.
pub(crate) fn masked(text: &str) -> String {
    with_keys_replaced(text, KEY_LIKE_DIGITS, |len| "*".repeat(len))
}

/// A key is a run of hexadecimal digits that follows the label, or has at least `least_digits`.
fn with_keys_replaced(text: &str, least_digits: usize, stand_in: fn(usize) -> String) -> String {
    let are_alike = |one: &u8, next: &u8| one.is_ascii_hexdigit() == next.is_ascii_hexdigit();
    let mut clean = String::new();
    let mut at = 0usize;
    for run in text.as_bytes().chunk_by(are_alike) {
        let before = &text.as_bytes()[at.saturating_sub(KEY_LABEL.len())..at];
        let is_key = run.len() >= least_digits || before.eq_ignore_ascii_case(KEY_LABEL.as_bytes());
        if is_key && run[0].is_ascii_hexdigit() {
            clean += &stand_in(run.len());
        } else {
            clean += &text[at..at + run.len()];
        }
        at += run.len();
    }
    clean
}
