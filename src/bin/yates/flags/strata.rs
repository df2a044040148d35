//! The file of `--strata`.

use std::path::Path;

use yates::Error;
use yates::labels::{look_alikes, numbered};
use yates::text::excerpt;

use crate::files::{read_bytes, shown};
use crate::require::require;
use crate::say::warn;

const MAX_FILE_BYTES: usize = 1 << 30;

/// Reads one label a line. Labels need only be equal, so they are bytes in any encoding.
pub(crate) fn read_strata(path: &Path, size: u32, is_literal: bool) -> Result<Vec<u32>, Error> {
    let bytes = read_bytes("strata", path, MAX_FILE_BYTES)?;
    let labels = bytes
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .filter_map(label_of);
    let count = labels.clone().count();
    if count != size as usize {
        let top = shown(labels.clone().next().unwrap_or_default());
        let hint = if count < size as usize {
            "put one label on each line; an empty line is no label".into()
        } else if top.contains([',', ';', '\t']) {
            format!(
                "if {} is a title, remove it, and keep only the labels' column, without an index",
                excerpt(&top)
            )
        } else {
            format!("if {} is a title, remove it", excerpt(&top))
        };
        let message = format!(
            "strata {} has {count} labels, but size is {size}: {hint}",
            path.display()
        );
        return Err(Error::invalid("strata", message));
    }
    let numbers = numbered(labels.clone());
    // A label's first appearance is where the next number is.
    let mut distinct = Vec::new();
    for (label, &number) in labels.zip(&numbers) {
        if number as usize == distinct.len() {
            distinct.push(shown(label));
        }
    }
    if let Some([one, other]) = look_alikes(&distinct) {
        let cause = format!(
            "{} and {} differ only in case, spacing or encoding, but are two strata",
            excerpt(&distinct[one]),
            excerpt(&distinct[other])
        );
        require!(
            is_literal,
            "strata",
            "{cause}: spell them alike, or add --literal to keep both"
        );
        warn(cause);
    }
    Ok(numbers)
}

/// A line without the space around it. `None` for an empty row, which a spreadsheet writes as separators
/// or as `""`.
fn label_of(line: &[u8]) -> Option<&[u8]> {
    let Ok(text) = str::from_utf8(line) else {
        return Some(line.trim_ascii());
    };
    let is_empty = text
        .chars()
        .all(|letter| matches!(letter, ',' | ';' | '"') || letter.is_whitespace());
    (!is_empty).then(|| text.trim().as_bytes())
}
