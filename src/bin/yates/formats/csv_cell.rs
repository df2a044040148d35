//! Keeping a user's text from becoming a formula in a spreadsheet.

/// Whether a cell that begins with `text` gets an apostrophe before it. So does one that begins with an
/// apostrophe, so that a reader can always remove the first.
pub(super) fn needs_apostrophe(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\''])
}
