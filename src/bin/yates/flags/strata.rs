//! The file of `--strata`.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use yates::Error;
use yates::labels::look_alikes;
use yates_core::text::excerpt;
use yates_input::{Limits, Lines, cannot_read, open_decoded, refusal, require};

use crate::say::warn;

const LIMITS: Limits = Limits {
    line_bytes: 64 << 10,
    file_bytes: 1 << 30,
};

/// Reads one label a line. Labels need only be equal, so they are bytes in any encoding.
pub(crate) fn read_strata(path: &Path, size: u32, is_literal: bool) -> Result<Vec<u32>, Error> {
    let failed = |error: io::Error| cannot_read("strata", path, &error);
    let mut lines = Lines::new(open_decoded("strata", path)?, LIMITS);
    let mut numbers = Vec::new();
    let mut known = HashMap::<Box<[u8]>, u32>::new();
    let mut distinct = Vec::new();
    // One label too many is probably a title, so the error tells that from more.
    let most = size as usize + 2;
    while numbers.len() < most && lines.advance().map_err(failed)? {
        let Some(label) = label_of(&lines.line) else {
            continue;
        };
        let number = known.get(label).copied().unwrap_or(known.len() as u32);
        if number as usize == known.len() {
            known.insert(label.into(), number);
            distinct.push(look_of(label));
        }
        numbers
            .try_reserve(1)
            .map_err(|_| Error::out_of_memory(4 * numbers.len() as u64))?;
        numbers.push(number);
    }
    let (name, found) = (path.display(), numbers.len());
    require!(
        found >= size as usize,
        "strata {name} has {found} labels, but size is {size}: put one label on each line; an empty line is no label"
    );
    if found > size as usize {
        let at_least = if found == most { "at least " } else { "" };
        let mut cure = format!("if {} is a title, remove it", excerpt(&distinct[0]));
        if distinct[0].contains([',', ';', '\t']) {
            cure += ", and keep only the labels' column, without an index";
        }
        return Err(refusal!(
            "strata {name} has {at_least}{found} labels, but size is {size}: {cure}"
        ));
    }
    if let Some([one, other]) = look_alikes(&distinct) {
        let cause = format!(
            "{} and {} differ only in case, spacing or encoding, but are two strata",
            excerpt(&distinct[one]),
            excerpt(&distinct[other])
        );
        require!(
            is_literal,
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

/// Only for finding look-alikes. Each byte that is no UTF-8 gets a letter of its own, so different ones stay so.
fn look_of(label: &[u8]) -> String {
    let letters = label.utf8_chunks().flat_map(|chunk| {
        let others = chunk.invalid().iter().copied().map(char::from);
        chunk.valid().chars().chain(others)
    });
    letters.collect()
}
