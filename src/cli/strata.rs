//! The file of `--strata`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::say::warn;
use crate::Error;
use crate::error::excerpt;
use crate::files::{read_bytes, shown};
use crate::permute::number_labels;

const MAX_FILE_BYTES: usize = 1 << 30;

/// Reads one label a line. Labels need only be equal, so they are bytes in any encoding.
pub(super) fn read_strata(path: &Path, size: u32) -> Result<Vec<u32>, Error> {
    let bytes = read_bytes("strata", path, MAX_FILE_BYTES)?;
    let labels = bytes.split(|byte| matches!(byte, b'\n' | b'\r')).filter_map(label_of);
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
        let message = format!("strata {} has {count} labels, but size is {size}: {hint}", path.display());
        return Err(Error::invalid("strata", message));
    }
    // Aa and AA can be different genotypes, so such a difference is pointed out but not undone.
    if let Some([one, other]) = look_alikes(labels.clone()) {
        warn(format_args!(
            "{} and {} differ only in case, spacing or encoding, but are two strata",
            excerpt(&shown(one)),
            excerpt(&shown(other))
        ));
    }
    Ok(number_labels(labels))
}

/// A line without the space around it. `None` for an empty row, which a spreadsheet writes as separators
/// or as `""`.
fn label_of(line: &[u8]) -> Option<&[u8]> {
    let Ok(text) = str::from_utf8(line) else { return Some(line.trim_ascii()) };
    let is_empty = text.chars().all(|letter| matches!(letter, ',' | ';' | '"') || letter.is_whitespace());
    (!is_empty).then(|| text.trim().as_bytes())
}

/// The first two labels that differ, but that a reader would take for one.
fn look_alikes<'a>(labels: impl Iterator<Item = &'a [u8]>) -> Option<[&'a [u8]; 2]> {
    let (mut seen, mut by_look) = (HashSet::new(), HashMap::new());
    for label in labels.filter(|&label| seen.insert(label)) {
        let is_visible =
            |letter: &char| !letter.is_whitespace() && !matches!(letter, '"' | '\u{200b}' | '\u{feff}');
        let look: String = shown(label).nfkc().filter(is_visible).flat_map(char::to_lowercase).collect();
        if let Some(earlier) = by_look.insert(look, label) {
            return Some([earlier, label]);
        }
    }
    None
}
