//! The file of boards, and what is wrong with it whatever was dealt.

use yates_core::text::excerpt;

use crate::boards::{Boards, as_pbn_date};
use crate::reading::{self, Format, Games, Lines, PbnGame};

/// A board is a game at each table that played it.
const MAX_GAMES: usize = 2_000_000;

/// The event or the date, if one was announced.
struct Caption<'a> {
    tag: &'static str,
    announced: &'a str,
    /// The first that differs.
    fault: Option<String>,
}

impl Caption<'_> {
    fn check(&mut self, name: &str, bytes: &[u8], line: u64) {
        if self.fault.is_some() || !name.eq_ignore_ascii_case(self.tag) {
            return;
        }
        // `#` repeats the value before it, and `##` makes one last.
        let bytes = bytes.strip_prefix(b"##").unwrap_or(bytes);
        let value = &*String::from_utf8_lossy(bytes);
        let is_stated = !matches!(value.trim(), "" | "#" | "?" | "????.??.??");
        let plain = |text: &str| as_pbn_date(text).unwrap_or_else(|| text.trim().into());
        // PBN's own encoding is Latin-1, in which a scoring program may write the event back.
        let as_latin_1 = String::from_iter(bytes.iter().copied().map(char::from));
        if is_stated
            && ![value, &as_latin_1]
                .map(plain)
                .contains(&plain(self.announced))
        {
            self.fault = Some(format!(
                "the {} is wrong, on line {line}: it is {}, but should be {}",
                self.tag.to_lowercase(),
                excerpt(value),
                excerpt(self.announced)
            ));
        }
    }
}

/// The file's games, and its faults.
pub(crate) fn read_boards(
    start: &str,
    lines: impl Lines,
    boards: &Boards,
) -> Result<(Vec<PbnGame>, Vec<String>), String> {
    let mut captions = Vec::new();
    for (tag, announced) in [("Event", &boards.event), ("Date", &boards.date)] {
        captions.extend(announced.as_deref().map(|announced| Caption {
            tag,
            announced,
            fault: None,
        }));
    }
    let mut reader = Games::new(lines);
    let mut check = |name: &str, value: &[u8], line| {
        for caption in &mut captions {
            caption.check(name, value, line);
        }
    };
    let games: Result<Vec<_>, _> = std::iter::from_fn(|| reader.next_game(&mut check).transpose())
        .take(MAX_GAMES + 1)
        .collect();

    if let Some(format) = other_format(start).filter(|_| games.as_ref().map_or(true, Vec::is_empty))
    {
        let cure = "deal again with the same terms and format, and compare the two files";
        return Err(format!("it is {format}, but only PBN is verified: {cure}"));
    }
    let games = games?;
    if let Some(PbnGame { line, .. }) = games.get(MAX_GAMES) {
        return Err(format!(
            "line {line}: a file may have at most {MAX_GAMES} games"
        ));
    }
    let mut faults = Vec::new();
    if games.is_empty() {
        faults.push("the file has no Board or Deal tag: is it PBN?".into());
    }
    let is_checked = |tag: &str| {
        !matches!(tag, "Event" | "Date") || captions.iter().any(|caption| caption.tag == tag)
    };
    for (tag, line) in reader.hidden_tags().filter(|(tag, _)| is_checked(tag)) {
        faults.push(format!(
            "line {line} has a {tag} tag in a comment or other text, which another program may read"
        ));
    }
    if let Some((tag, line)) = reader.first_clash() {
        faults.push(format!(
            "line {line} has a second {tag} tag in its game, and programs differ on which counts: games need an \
             empty line between them"
        ));
    }
    faults.extend(captions.into_iter().filter_map(|caption| caption.fault));
    Ok((games, faults))
}

fn other_format(text: &str) -> Option<&'static str> {
    match Format::of(text) {
        Some(Format::Pbn) => None,
        Some(Format::Lin) => Some("LIN"),
        Some(Format::DottedHands) => Some("a list of hands"),
        None if text.starts_with("index,") || text.contains(": board ") => Some("CSV or text"),
        None => reading::other_format(text).map(|(format, _)| format),
    }
}
