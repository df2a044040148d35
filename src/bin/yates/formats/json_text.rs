//! JSON that can be shown as it is.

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
