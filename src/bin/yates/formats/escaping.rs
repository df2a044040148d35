//! Keeping a user's text mere text, in a spreadsheet and on a terminal.

use yates_core::text::garbles_text;

/// `json` with an escape for each character that JSON allows in a string, but that would break or reorder a line.
pub(crate) fn safe_to_show(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for letter in json.chars() {
        if letter > '~' && garbles_text(letter) {
            safe += &format!("\\u{:04x}", u32::from(letter));
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// Whether a cell that begins with `text` gets an apostrophe before it. So does one that begins with an
/// apostrophe, so that a reader can always remove the first.
pub(super) fn needs_apostrophe(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\''])
}
