//! Text files that aren't lists. Shuffling their lines would wreck them.

use serde_core::de::IgnoredAny;
use yates_input::{decoded, read_start};

/// So much of a file shows what it is.
pub(super) const START_BYTES: usize = 64 << 10;

const JSON: &str = "one JSON document: write an entry on each line, as jq -c '.[]' does";

/// What a file with this `start` is, and what to do, unless it may be a list.
pub(super) fn other_format(start: &[u8]) -> Option<&'static str> {
    let text = text_of(start);
    let begins_with = |mark: &[u8]| {
        text.get(..mark.len())
            .is_some_and(|first| first.eq_ignore_ascii_case(mark))
    };
    let has_tag = |name: &&str| {
        let tag = format!("[{name} \"");
        let mut lines = text.split(|byte| b"\n\r".contains(byte));
        lines.any(|line| line.starts_with(tag.as_bytes()))
    };
    // A list of only one of these tags has been cut out on purpose.
    let tags = ["Event", "Site", "Board", "Deal"]
        .into_iter()
        .filter(has_tag)
        .count();
    Some(if let Some(format) = wide_text(&text) {
        format
    } else if json_document(start).is_some_and(|json| json.contains(&b'\n')) {
        JSON
    } else if tags > 1 {
        "PBN or PGN, in which a game has many lines: write a game on each line, as LIN does"
    } else if begins_with(b"<?xml") || begins_with(b"<!doctype") {
        "XML or HTML: write an entry on each line"
    } else if begins_with(b"BEGIN:V") || begins_with(b"-----BEGIN ") {
        "made of blocks, as vCard and PEM are: write an entry on each line"
    } else {
        return None;
    })
}

/// Like [`other_format`], for bytes that are taken for a letter each.
pub(super) fn wide_text(bytes: &[u8]) -> Option<&'static str> {
    let format = "full of zero bytes, as UTF-32 is, or UTF-16 that is damaged or has no byte order mark: save it as UTF-8";
    (4 * memchr::memchr_iter(0, bytes).count() > bytes.len()).then_some(format)
}

/// Like [`other_format`], for a file that has turned out to be one line.
pub(super) fn other_format_of_one_line(start: &[u8]) -> Option<&'static str> {
    if json_document(start).is_some() {
        Some(JSON)
    } else if text_of(start).contains(&0) {
        Some("one line with zero bytes in it: if those end its entries, add -z")
    } else {
        None
    }
}

fn text_of(start: &[u8]) -> Vec<u8> {
    let text = read_start(decoded(start), 2 * START_BYTES).unwrap_or_default();
    text.trim_ascii_start().to_vec()
}

/// The array or object that a file begins with, as far as its start has that.
fn json_document(start: &[u8]) -> Option<Vec<u8>> {
    let mut text = text_of(start);
    let mut values = serde_json::Deserializer::from_slice(&text).into_iter::<IgnoredAny>();
    let len = match values.next()? {
        Ok(_) => values.byte_offset(),
        Err(error) if error.is_eof() => text.trim_ascii_end().len(),
        Err(_) => return None,
    };
    text.truncate(len);
    matches!(text.first(), Some(b'[' | b'{')).then_some(text)
}
