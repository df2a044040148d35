//! What deck programs write after a name: its printing, its finish and the owner's tags.

use super::line::Line;
use super::titles::part_left_out;

/// Takes all of that off the name, so that printings add up. A tag may leave the line out.
pub(super) fn take_printing(line: &mut Line) -> Result<(), String> {
    let (_, after_name) = line.name.rsplit_once(" [").unwrap_or_default();
    let (tags, _) = after_name.split_once(']').unwrap_or_default();
    let mut parts = tags.split(',').map(part_of_tag);
    let commander = line.name.contains(" *CMDR*").then_some("Commander");
    let part = parts.next().flatten().or(commander);
    if part.is_none() && parts.any(|part| part.is_some()) {
        return Err(format!(
            "{line}, is left out only by a later tag, and programs differ on whether that counts: remove that \
             tag, or put it first"
        ));
    }
    line.left_out = line.left_out.or(part);
    // No valid name has more.
    let mut spaces = line.name.match_indices(' ').map(|(at, _)| at).take(100);
    if let Some(at) = spaces.find(|&at| ends_the_name(&line.name[at + 1..])) {
        line.name = line.name[..at].trim_end().into();
    }
    Ok(())
}

/// A tag is like `Ramp`, `Commander{top}` or `Ideas{noDeck}`.
fn part_of_tag(tag: &str) -> Option<&'static str> {
    let name = tag.split('{').next().unwrap_or_default();
    part_left_out(name.trim()).or(tag.contains("{noDeck}").then_some("Maybeboard"))
}

/// Whether a name ends before `rest`.
fn ends_the_name(rest: &str) -> bool {
    let mut words = rest.split(' ');
    let [first, second, third] = [(); 3].map(|()| words.next().unwrap_or_default());
    let is_printing = set_code(first).is_some()
        && second.contains(|letter: char| letter.is_ascii_digit())
        && (third.is_empty() || third.starts_with(['[', '*', '#', '^']));
    let is_finish = matches!(first, "*F*" | "*E*" | "*CMDR*");
    let after_hash = first.strip_prefix('#').unwrap_or_default();
    let is_tag = after_hash.starts_with(|letter: char| letter == '!' || letter.is_alphabetic());
    // Archidekt's coloured labels are like `^Have,#37d67a^`.
    let is_label = first.starts_with('^') && rest.ends_with('^') && rest.contains(",#");
    is_printing || is_finish || is_tag || is_label
}

/// The inside of a word such as `(M21)`.
pub(super) fn set_code(word: &str) -> Option<&str> {
    let code = word.strip_prefix('(')?.strip_suffix(')')?;
    let is_plain = code
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    (is_plain && (2..=8).contains(&code.len())).then_some(code)
}
