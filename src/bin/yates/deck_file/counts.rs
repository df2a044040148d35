//! Finding each line's count. All lines of a file have it in the same form, or none has one.

use yates_input::Cells;

use super::line::{Line, is_number, split_digits};

const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// No cell further right is looked at. MTGO writes nine.
const MAX_COLUMNS: usize = 16;

const COUNT_HEADERS: [&str; 5] = ["count", "quantity", "qty", "amount", "copies"];
const OTHER_HEADERS: [&str; 9] = [
    "id", "index", "no", "number", "#", "rank", "value", "cost", "points",
];
const NAME_HEADERS: [&str; 5] = ["name", "names", "card", "cards", "card name"];

/// The digits of a count and the name, if a line has them in some form.
type Form = fn(&str) -> Option<(&str, &str)>;

/// As in `24 Forest` or `4x Sol Ring`.
fn count_first(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = split_digits(text);
    let rest = rest.strip_prefix(['x', 'X']).unwrap_or(rest);
    (!digits.is_empty() && rest.starts_with(char::is_whitespace))
        .then_some((digits, rest.trim_start()))
}

/// As in `Forest x24`.
fn count_last(text: &str) -> Option<(&str, &str)> {
    let (name, count) = text.rsplit_once(char::is_whitespace)?;
    let digits = count.strip_prefix(['x', 'X', '×'])?;
    is_number(digits).then_some((digits, name.trim_end()))
}

pub(super) fn has_count(line: &Line) -> bool {
    let is_count = |cell: &str| is_number(cell.trim().trim_matches('"'));
    let has_cell = line.name.contains(SEPARATORS) && line.name.split(SEPARATORS).any(is_count);
    has_cell || count_first(&line.name).is_some() || count_last(&line.name).is_some()
}

/// Whether a line has only words that head a column of counts or names.
pub(super) fn is_header(line: &Line) -> bool {
    let text = line.name.to_lowercase();
    text.split([',', ';', '\t', ' ', '"']).all(|word| {
        word.is_empty() || COUNT_HEADERS.contains(&word) || NAME_HEADERS.contains(&word)
    })
}

/// For `--literal`: every line is a card, and a count can only come first.
pub(super) fn as_written(mut lines: Vec<Line>) -> Result<Vec<Line>, String> {
    for line in &mut lines {
        // A spreadsheet quotes a line with a comma.
        let unquoted = line
            .text
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        line.name = unquoted.map_or(&*line.text, str::trim).into();
    }
    lines.retain(|line| !line.name.is_empty());
    take_first_counts(&mut lines)?;
    Ok(lines)
}

/// Takes off any lines without counts that stand above a header such as `Count,Name`. Says how many.
pub(super) fn take_titles(lines: &mut Vec<Line>) -> usize {
    let first_count = lines.iter().position(has_count).unwrap_or(0);
    let header = first_count
        .checked_sub(1)
        .filter(|&at| is_header(&lines[at]));
    lines.drain(..header.unwrap_or(0)).count()
}

/// Takes the counts off the names, and a header off the lines. Says whether there was one.
pub(super) fn take_counts(lines: &mut Vec<Line>) -> Result<bool, String> {
    let all_have = |lines: &[Line], form: Form| lines.iter().all(|line| form(&line.name).is_some());
    if !all_have(lines, count_first) {
        for separator in SEPARATORS {
            if let Some(has_header) = take_cells(lines, separator)? {
                return Ok(has_header);
            }
        }
    }
    let has_header = lines.len() > 1 && is_header(&lines[0]) && has_count(&lines[1]);
    lines.drain(..usize::from(has_header));
    if !all_have(lines, count_last) {
        take_first_counts(lines)?;
    } else if let Some(line) = lines.first().filter(|_| all_have(lines, count_first)) {
        return Err(format!(
            "{line}, has a count at each end, as every line has: keep one, or add --literal to go by the first"
        ));
    } else {
        for line in lines {
            let text = line.name.clone();
            let (digits, name) = count_last(&text).expect("all have it");
            line.set(digits, name)?;
        }
    }
    Ok(has_header)
}

fn take_first_counts(lines: &mut [Line]) -> Result<(), String> {
    let first_with = |wanted| {
        lines
            .iter()
            .find(|line| count_first(&line.name).is_some() == wanted)
    };
    if let Some((with, without)) = first_with(true).zip(first_with(false)) {
        return Err(format!(
            "{with}, begins with a count, but {without}, doesn't: give every card a count, and remove any \
             other line"
        ));
    }
    for line in lines {
        let text = line.name.clone();
        let Some((digits, name)) = count_first(&text) else {
            continue;
        };
        let has_sign_in_count = text[digits.len()..].starts_with(['x', 'X']);
        let after_sign = name.strip_prefix(['x', 'X', '×']).unwrap_or_default();
        if after_sign.starts_with(char::is_whitespace) && !has_sign_in_count {
            return Err(format!(
                "{line}, is ambiguous: write the count as {digits} or {digits}x, with no space before the x"
            ));
        }
        line.set(digits, name)?;
    }
    Ok(())
}

/// `None` unless the lines are a table of counts and names. Otherwise, whether it had a header.
fn take_cells(lines: &mut Vec<Line>, separator: char) -> Result<Option<bool>, String> {
    let mut cells = Cells::new(separator as u8);
    let mut rows = Vec::new();
    for line in lines.iter() {
        cells.add_line(line.name.as_bytes());
        if cells.is_open() || cells.iter().count() < 2 {
            return Ok(None);
        }
        let text = |cell| String::from_utf8_lossy(cell).trim().to_owned();
        rows.push(Vec::from_iter(cells.iter().take(MAX_COLUMNS).map(text)));
    }
    let has_header = rows.len() > 1 && !rows[0].iter().any(|cell| is_number(cell));
    let header = if has_header {
        rows.remove(0)
    } else {
        Vec::new()
    };
    let headed = |names: &[&str]| {
        let is_named = |cell: &String| names.contains(&&*cell.to_lowercase());
        header.iter().position(is_named)
    };
    let has_counts = |at: usize| {
        rows.iter()
            .all(|row| row.get(at).is_some_and(|cell| is_number(cell)))
    };
    let has_two_columns = rows.iter().all(|row| row.len() == 2);
    // Only MTGO's table is known to say in this way which cards are dealt.
    let sideboarded = headed(&["sideboarded"]);
    let [count, name] = match (headed(&COUNT_HEADERS), headed(&NAME_HEADERS)) {
        (Some(_), Some(_)) if !has_two_columns && sideboarded.is_none() => {
            return Err(format!(
                "{}, heads a table with more than counts and names: keep only those two columns, for the cards \
                 that are dealt",
                lines[0]
            ));
        }
        (Some(count), Some(name)) => [count, name],
        _ if !has_two_columns => return Ok(None),
        _ if has_counts(0) && has_counts(1) => {
            return Err(format!(
                "{}: either column could hold the counts: put Count{separator}Name or Name{separator}Count above",
                lines[0]
            ));
        }
        _ if has_counts(0) => [0, 1],
        _ if has_counts(1) => [1, 0],
        _ => return Ok(None),
    };
    if headed(&OTHER_HEADERS) == Some(count) {
        return Err(format!(
            "{}, heads numbers that may be no counts: if they are, call them Count",
            lines[0]
        ));
    }
    lines.drain(..usize::from(has_header));
    for (line, row) in lines.iter_mut().zip(&rows) {
        let cell = |at: usize| row.get(at).map_or("", String::as_str);
        if !is_number(cell(count)) {
            return Err(format!("{line}, has no count in column {}", count + 1));
        }
        line.set(cell(count), cell(name))?;
        if sideboarded.is_some_and(|at| cell(at).eq_ignore_ascii_case("yes")) {
            line.left_out = Some("Sideboard");
        }
    }
    Ok(Some(has_header))
}
