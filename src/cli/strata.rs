//! The file of `--strata`.

use std::collections::HashMap;
use std::path::Path;

use super::files::read_text;
use super::note;
use crate::error::excerpt;
use crate::{Error, PermutationsBuilder};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Reads one label a line. Empty lines, and space around a label, don't count.
pub(super) fn with_strata(
    builder: PermutationsBuilder,
    size: u32,
    path: &Path,
) -> Result<PermutationsBuilder, Error> {
    let text = read_text("strata", path, MAX_FILE_BYTES)?;
    // A spreadsheet writes an empty row as separators or as "".
    let is_empty =
        |line: &str| line.chars().all(|letter| matches!(letter, ',' | ';' | '"') || letter.is_whitespace());
    let labels = text.split(['\n', '\r']).filter(|line| !is_empty(line)).map(str::trim);
    let (count, top) = (labels.clone().count(), labels.clone().next().unwrap_or_default());
    if count != size as usize {
        let hint = if count > size as usize {
            format!("if {} is a title, remove it", excerpt(top))
        } else {
            "put one label on each line; an empty line is no label".into()
        };
        let message = format!("strata {} has {count} labels, but size is {size}: {hint}", path.display());
        return Err(Error::invalid("strata", message));
    }
    // Aa and AA can be different genotypes, so a change of case is pointed out but not undone.
    let mut spellings = HashMap::new();
    let other_spelling = |label| Some((*spellings.entry(str::to_lowercase(label)).or_insert(label), label));
    if let Some((one, other)) = labels.clone().filter_map(other_spelling).find(|(one, other)| one != other) {
        note(format_args!(
            "warning: {} and {} differ only in case, but are two strata",
            excerpt(one),
            excerpt(other)
        ));
    }
    Ok(builder.strata(labels))
}
