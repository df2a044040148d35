//! The flag `--columns`.

use std::fmt;
use std::ops::Range;

use yates_core::text::excerpt;

/// As the user has typed them: names from a header, numbers from 1, and ranges such as `3-8` or `3-`.
#[derive(Clone)]
pub struct ColumnPicks(Vec<String>);

impl From<&str> for ColumnPicks {
    fn from(text: &str) -> Self {
        Self(text.split(',').map(|pick| pick.trim().into()).collect())
    }
}

impl ColumnPicks {
    /// For rows of this `width`. There are no `names` if they have no header.
    pub(super) fn resolve(&self, names: &[String], width: usize) -> Result<Columns, String> {
        let mut ranges = Vec::<Range<usize>>::new();
        for pick in &self.0 {
            let fault = |cause: String| format!("--columns has {}, but {cause}", excerpt(pick));
            let range = range_of(pick, names, width).map_err(fault)?;
            if ranges
                .iter()
                .any(|other| other.start < range.end && range.start < other.end)
            {
                return Err(fault("a column can be picked only once".into()));
            }
            ranges.push(range);
        }
        Ok(Columns(ranges))
    }
}

fn range_of(pick: &str, names: &[String], width: usize) -> Result<Range<usize>, String> {
    let (first, last) = pick.split_once('-').unwrap_or((pick, pick));
    let last = if last.is_empty() {
        Ok(width)
    } else {
        last.trim().parse()
    };
    if let (Ok(first), Ok(last)) = (first.trim().parse::<usize>(), last) {
        let is_inside = 1 <= first && first <= last && last <= width;
        return is_inside
            .then(|| first - 1..last)
            .ok_or(format!("the columns go from 1 to {width}"));
    }
    let named = (0..names.len()).filter(|&at| names[at].to_lowercase() == pick.to_lowercase());
    match Vec::from_iter(named)[..] {
        [at] => Ok(at..at + 1),
        [] if names.is_empty() => {
            Err("no header names each column: give numbers, as in 3-8".into())
        }
        [] => Err(format!("the header is {}", excerpt(&names.join(",")))),
        _ => Err("several columns have that name: give numbers, as in 3-8".into()),
    }
}

/// Counted from 0, in the order in which they were picked.
pub(super) struct Columns(Vec<Range<usize>>);

impl Columns {
    pub fn all_from(first: usize) -> Self {
        Self(Vec::from_iter(Some(first..usize::MAX)))
    }

    pub fn of(columns: impl Iterator<Item = usize>) -> Self {
        let columns = Vec::from_iter(columns);
        let runs = columns.chunk_by(|one, next| one + 1 == *next);
        Self(runs.map(|run| run[0]..run[0] + run.len()).collect())
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    pub fn below(&self, width: usize) -> impl Iterator<Item = usize> {
        self.ranges()
            .flat_map(move |range| range.start..range.end.min(width))
    }

    pub fn contains(&self, column: usize) -> bool {
        self.0.iter().any(|range| range.contains(&column))
    }
}

/// As the flag takes them.
impl fmt::Display for Columns {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let spelled = |range: Range<usize>| match range.len() {
            1 => range.end.to_string(),
            _ => format!("{}-{}", range.start + 1, range.end),
        };
        formatter.write_str(&Vec::from_iter(self.ranges().map(spelled)).join(","))
    }
}
