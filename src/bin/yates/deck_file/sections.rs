//! Which lines are dealt: titles, comments and sideboards.

use super::counts::{has_count, take_counts, take_titles};
use super::line::{Line, cards_in};
use super::printing::take_printing;
use super::titles::{as_title, is_dealt, part_left_out};
use super::{counted, doubts};

/// The lines that are dealt, each with its count and name, and what was left out.
pub(super) fn main_deck(mut lines: Vec<Line>) -> Result<(Vec<Line>, Vec<String>), String> {
    lines.iter_mut().for_each(undo_spreadsheet);
    lines.retain(|line| !line.name.is_empty());
    doubts::refuse_other_formats(&lines)?;
    let Sections {
        mut cards,
        comments,
        has_titles,
        total,
    } = Sections::of(lines)?;
    let titles = take_titles(&mut cards) as u64;
    let has_header = take_counts(&mut cards)?;
    cards.iter_mut().try_for_each(take_printing)?;
    if !has_titles && cards.iter().all(|card| card.left_out.is_none()) {
        leave_out_after_gap(&mut cards)?;
    }
    let (dealt, others): (Vec<_>, Vec<_>) =
        cards.into_iter().partition(|card| card.left_out.is_none());
    if let Some(line) = dealt.iter().find_map(|card| card.commented_title) {
        return Err(format!(
            "line {line} is a comment, so the cards after it would be dealt: make it a plain title, or remove it"
        ));
    }
    doubts::refuse_unclear_names(&dealt)?;
    if let Some(line) = total.filter(|line| u64::from(line.copies()) != cards_in(&dealt)) {
        return Err(format!(
            "{line}, is not the {} that the lines add up to",
            cards_in(&dealt)
        ));
    }

    let mut parts = Vec::from_iter(others.iter().filter_map(|card| card.left_out));
    parts.sort_unstable();
    parts.dedup();
    let of_part = |part| {
        let cards = cards_in(others.iter().filter(|card| card.left_out == Some(part)));
        format!("{} in {part}", counted(cards, "card"))
    };
    let mut left_out = Vec::from_iter(parts.into_iter().map(of_part));
    left_out.extend((titles > 0).then(|| counted(titles, "title")));
    left_out.extend(has_header.then(|| "a header".into()));
    left_out.extend((comments > 0).then(|| counted(comments, "comment")));
    Ok((dealt, left_out))
}

/// A spreadsheet pads a line with separators, and quotes one that has a comma or a quote.
fn undo_spreadsheet(line: &mut Line) {
    let text = line.text.trim_end_matches([',', ';', '\t', ' ']);
    let inside = text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    line.name = match inside.filter(|inside| !inside.replace("\"\"", "").contains('"')) {
        Some(inside) => inside.trim().replace("\"\"", "\""),
        None => text.into(),
    };
}

#[derive(Default)]
struct Sections {
    cards: Vec<Line>,
    comments: u64,
    has_titles: bool,
    /// The line `Total Cards: 60`, with that count.
    total: Option<Line>,
}

impl Sections {
    fn of(lines: Vec<Line>) -> Result<Self, String> {
        // In a list of bare names, `Commander` or `Energy` may well be a card.
        let may_have_titles = lines.iter().any(|line| {
            line.name.eq_ignore_ascii_case("#main") || has_count(line) && comment_of(line).is_none()
        });
        let mut sections = Self::default();
        let mut part = None;
        let mut title_in_comment = None;
        let mut last_number = 0;
        let mut has_gap = false;
        for mut line in lines {
            has_gap |= line.number > last_number + 1 && !sections.cards.is_empty();
            last_number = line.number;
            let text = line.name.clone();
            let (title, number) = as_title(&text);
            let is_title = is_dealt(&title) || part_left_out(&title).is_some();
            if may_have_titles && is_title {
                part = part_left_out(&title);
                sections.has_titles = true;
                title_in_comment = None;
            } else if let Some(digits) = number.filter(|_| title == "total cards") {
                line.set(digits, "")?;
                sections.total = Some(line);
            } else if let Some(comment) = comment_of(&line) {
                sections.comments += 1;
                if part_left_out(&as_title(comment).0).is_some_and(|part| part != "About") {
                    title_in_comment = Some(line.number);
                }
            } else if part == Some("About") && !line.name.starts_with(char::is_numeric) {
                sections.comments += 1;
            } else {
                line.left_out = part;
                if let Some((start, card)) = text.split_at_checked(3)
                    && start.eq_ignore_ascii_case("SB:")
                {
                    line.name = card.trim_start().into();
                    line.left_out = Some("Sideboard");
                }
                line.commented_title = title_in_comment.take();
                line.follows_gap = std::mem::take(&mut has_gap);
                sections.cards.push(line);
            }
        }
        Ok(sections)
    }
}

fn comment_of(line: &Line) -> Option<&str> {
    let is_comment = line.name.starts_with('#') || line.name.starts_with("//");
    is_comment.then(|| line.name.trim_start_matches(['#', '/']))
}

/// MTGO writes no titles, and its sideboard follows an empty line.
fn leave_out_after_gap(cards: &mut [Line]) -> Result<(), String> {
    let gaps = Vec::from_iter((1..cards.len()).filter(|&at| cards[at].follows_gap));
    let [gap] = gaps[..] else { return Ok(()) };
    let (before, after) = cards.split_at_mut(gap);
    match (cards_in(&*before), cards_in(&*after)) {
        (60, ..=15) => after
            .iter_mut()
            .for_each(|card| card.left_out = Some("Sideboard")),
        (40.., ..=15) => {
            return Err(format!(
                "{}, follows an empty line, and may begin a sideboard: write Sideboard above it, or remove the \
                 empty line to deal those cards",
                after[0]
            ));
        }
        _ => {}
    }
    Ok(())
}
