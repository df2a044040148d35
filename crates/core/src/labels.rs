//! Labels of strata. Only which of them are equal matters.

use std::collections::HashMap;
use std::hash::Hash;

use unicode_normalization::UnicodeNormalization;

/// Numbers labels in order of appearance, as [`PermuteSpec::strata`](crate::PermuteSpec::strata)
/// wants them.
///
/// ```
/// assert_eq!(yates::labels::numbered(["b", "a", "b"]), [0, 1, 0]);
/// ```
pub fn numbered(labels: impl IntoIterator<Item: Hash + Eq>) -> Vec<u32> {
    let mut numbers = HashMap::new();
    let number = |label| {
        let next = numbers.len() as u32;
        *numbers.entry(label).or_insert(next)
    };
    labels.into_iter().map(number).collect()
}

/// The positions of the first two labels that a reader would take for one, since they differ only in case,
/// spacing, quotes or encoding. Give each label once.
///
/// `Aa` and `AA` can be different genotypes, so point such a pair out and don't merge it.
///
/// ```
/// assert_eq!(yates::labels::look_alikes(["north", "south", "North "]), Some([0, 2]));
/// ```
pub fn look_alikes(distinct: impl IntoIterator<Item: AsRef<str>>) -> Option<[usize; 2]> {
    let mut by_look = HashMap::new();
    for (position, label) in distinct.into_iter().enumerate() {
        if let Some(earlier) = by_look.insert(look_of(label.as_ref()), position) {
            return Some([earlier, position]);
        }
    }
    None
}

fn look_of(label: &str) -> String {
    let is_visible =
        |letter: &char| !letter.is_whitespace() && !matches!(letter, '"' | '\u{200b}' | '\u{feff}');
    label
        .nfkc()
        .filter(is_visible)
        .flat_map(char::to_lowercase)
        .collect()
}
