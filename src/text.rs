//! Users' text in messages: short, and never with a key in it.

/// How the text of a key begins.
pub(crate) const KEY_LABEL: &str = "yates-secret-";

/// `text` in quotes, cut short so that an error fits a terminal and a gRPC trailer.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Whether `letter` breaks or reorders the line that it is shown in: a control character, a separator of lines or
/// paragraphs, or one that overrides the direction of writing.
///
/// ```
/// assert!("abc\u{202e}".contains(yates::text::garbles_text));
/// ```
pub fn garbles_text(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` without the digits of any key, for when one was given in the wrong place.
///
/// ```
/// assert_eq!(yates::text::without_keys("no seed yates-secret-01ab"), "no seed yates-secret-…");
/// ```
pub fn without_keys(text: &str) -> String {
    let mut clean = String::new();
    let mut copied = 0;
    for (at, label) in text.to_ascii_lowercase().match_indices(KEY_LABEL) {
        let after = at + label.len();
        let digits = text[after..]
            .bytes()
            .take_while(u8::is_ascii_hexdigit)
            .count();
        if digits > 0 {
            clean.extend([&text[copied..after], "…"]);
            copied = after + digits;
        }
    }
    clean + &text[copied..]
}
