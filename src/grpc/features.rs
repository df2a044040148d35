//! The names under which a server confirms what an older one would silently get wrong.

use crate::request::Subject;

/// Those that a request depends on: the fields that an older server would ignore, and `imps` by the Laws.
pub(super) fn features(subject: &Subject, is_literal: bool) -> Vec<&'static str> {
    let (deals, expressions) = match subject {
        Subject::Deals(deals) => (deals, Vec::new()),
        Subject::Tally(tally) => (&tally.deals, tally.expressions().collect()),
        _ => return Vec::new(),
    };
    let is_gap = |letter: char| !letter.is_ascii_alphabetic() && letter != '_';
    let mut words = deals
        .condition
        .iter()
        .chain(expressions)
        .flat_map(|text| text.split(is_gap));
    let has_imps = !is_literal && words.any(|word| matches!(word, "imp" | "imps"));
    let used = [
        (!deals.deck.is_empty()).then_some("deck"),
        (!deals.ranges.is_empty()).then_some("ranges"),
        has_imps.then_some("imps"),
    ];
    used.into_iter().flatten().collect()
}
