//! What the first rows tell of a file: its items, whether a row holds all of them, and whether it is sorted.
//!
//! Throughout, the rows are equally long, and there is at least one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::items::{Identity, Items, Synonyms, whole};
use super::row::{FileRow, Kind, Place, Value};
use crate::audit::MAX_SIZE;

/// The items, if most rows hold the same ones. A row that doesn't is then a fault, and no draw.
pub(super) fn items_of_whole_rows(rows: &[&FileRow]) -> Option<Items> {
    let synonyms = Synonyms::of(rows);
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let mut rows_by_content = HashMap::new();
    for (number, row) in rows.iter().enumerate() {
        let hashes = row
            .values
            .iter()
            .map(|value| hasher.hash_one(synonyms.identity(value)));
        rows_by_content
            .entry(hashes.fold(0, u64::wrapping_add))
            .or_insert((0, Reverse(number)))
            .0 += 1;
    }
    let (count, Reverse(typical)) = rows_by_content.into_values().max()?;
    let values = &rows[typical].values;
    let are_single_draws = values.len() == 1 && count < rows.len();
    if 2 * count < rows.len() || are_single_draws {
        return None;
    }

    let numbers = values
        .iter()
        .map(|value| value.number().and_then(whole))
        .collect::<Option<Vec<_>>>();
    if let Some(mut numbers) = numbers {
        numbers.sort_unstable();
        let first = numbers[0];
        let are_consecutive = numbers.iter().copied().eq((first..).take(values.len()));
        let is_no_accident = count > 1 || matches!(first, 0 | 1);
        if are_consecutive && is_no_accident {
            return Some(Items::range(first, values.len()));
        }
        // Numbers that repeat are a fault of the shuffle, unless all do so alike, as in a shoe.
        let copies: HashSet<_> = numbers.chunk_by(i64::eq).map(<[_]>::len).collect();
        if copies.len() > 1 {
            return None;
        }
    }
    let are_all_one = values
        .iter()
        .all(|value| synonyms.identity(value) == synonyms.identity(&values[0]));
    (count > 1 && !are_all_one).then(|| Items::listed(values.iter(), synonyms, values.len()))
}

struct Seen<'a> {
    value: &'a Value<'a>,
    place: Place,
    count: usize,
}

/// The items from which the rows are drawn. `size` is their number, if the user has given it.
pub(super) fn items_of_draws(rows: &[&FileRow], size: Option<usize>) -> Result<Items, String> {
    let synonyms = Synonyms::of(rows);
    let take = rows[0].values.len();
    let mut seen = BTreeMap::new();
    for row in rows {
        for value in &row.values {
            seen.entry(synonyms.identity(value))
                .or_insert(Seen {
                    value,
                    place: row.place,
                    count: 0,
                })
                .count += 1;
        }
    }
    let numbers: Vec<_> = seen
        .iter()
        .filter_map(|(identity, seen)| {
            if let Identity::Whole(number) = identity {
                Some((*number, seen.count))
            } else {
                None
            }
        })
        .collect();
    let values = rows.len() * take;
    let of_numbers = numbers.iter().map(|(_, count)| count).sum::<usize>();
    let others_recur = seen
        .iter()
        .any(|(identity, seen)| !matches!(identity, Identity::Whole(_)) && seen.count > 1);
    let nearly_all_are_numbers = 10 * of_numbers >= 9 * values;
    let others_are_strays = 2 * of_numbers > values && !others_recur;
    let are_numbers = nearly_all_are_numbers || others_are_strays;
    if size.is_none()
        && matches!(rows[0].place, Place::Row(_))
        && let Some(code) = missing_code(&numbers)
    {
        let count = numbers.len();
        return Err(format!(
            "{code} never comes, which is fair if it is the code of a dead card: give SIZE, {count} if it is, and \
             more if it should come"
        ));
    }
    let with_place = |cause| {
        format!(
            "{}: {cause}",
            seen[&Identity::Whole(numbers[numbers.len() - 1].0)].place
        )
    };
    if are_numbers && let Some(range) = range_of(&numbers, size, take).map_err(with_place)? {
        return Ok(range);
    }

    if size.is_none() && rows.len() == 1 {
        return Err(format!(
            "{} is the only row, and may be a header",
            rows[0].place
        ));
    }
    let rarest = seen
        .values()
        .min_by_key(|seen| (seen.count, seen.value.kind() == Kind::Card))
        .expect("a row has values");
    let label = rarest.value.quoted();
    let place = rarest.place;
    if let Some(size) = size.filter(|&size| seen.len() > size) {
        return Err(format!(
            "size is {size}, but there are {} labels; the rarest is {label}, in {place}",
            seen.len()
        ));
    }
    let lone = seen.values().filter(|seen| seen.count == 1).count();
    if size.is_none() && 2 * lone > seen.len() {
        return Err(format!(
            "most labels come only once, as {label} does in {place}: put a comma between the items of a row, or \
             if they are so many, give their number as SIZE"
        ));
    }
    let is_stray = synonyms.has_cards && rarest.count == 1 && rarest.value.kind() != Kind::Card;
    if size.is_none() && (is_stray || values > 30 * rarest.count * seen.len()) {
        return Err(format!(
            "{place}: {label} is far rarer than the other labels: correct it, or if it is an item, give their \
             number as SIZE"
        ));
    }
    Ok(Items::listed(
        seen.values().map(|seen| seen.value),
        synonyms,
        size.unwrap_or(seen.len().max(take)),
    ))
}

/// A gap that chance can't explain among numbers that may be card codes. They rise, each with its count.
fn missing_code(numbers: &[(i64, usize)]) -> Option<i64> {
    let are_common_codes = numbers
        .iter()
        .all(|&(number, count)| (0..=52).contains(&number) && count > 5);
    numbers
        .windows(2)
        .find(|pair| are_common_codes && pair[1].0 > pair[0].0 + 1)
        .map(|pair| pair[0].0 + 1)
}

/// `numbers` rise, each with its count. `None` if they are `size` numbers with gaps, and so labels.
fn range_of(
    numbers: &[(i64, usize)],
    size: Option<usize>,
    take: usize,
) -> Result<Option<Items>, String> {
    let lowest = numbers[0].0;
    let highest = numbers[numbers.len() - 1].0;
    let span = (highest - lowest + 1) as usize;
    let Some(size) = size else {
        if span > take && (span > 2 * numbers.len() || span > MAX_SIZE) {
            return Err(format!(
                "the numbers go from {lowest} to {highest}, but most between never come: cut away the rows and \
                 columns that hold no items, or give the number of items as SIZE"
            ));
        }
        let first = if span < take && lowest > 1 && highest <= take as i64 {
            1
        } else {
            lowest
        };
        return Ok(Some(Items::range(first, span.max(take))));
    };
    let count_of = |wanted| {
        numbers
            .iter()
            .find(|&&(number, _)| number == wanted)
            .map_or(0, |&(_, count)| count)
    };
    let begins_elsewhere = lowest < 0 || highest > size as i64;
    if span <= size && begins_elsewhere {
        return Ok(Some(Items::range(lowest, size)));
    }
    Ok(match (count_of(0), count_of(size as i64)) {
        _ if span > size && numbers.len() == size => None,
        (0, 0) => Some(Items::from_0_or_1(size)),
        (zeros, tops) => Some(Items::range((tops >= zeros).into(), size)),
    })
}

/// For each position but the first, whether it and the one before it are in some fixed order.
pub(super) fn sorted_neighbours(rows: &[Vec<u32>], size: usize) -> Vec<bool> {
    let is_sorted = |position: usize| {
        let pairs = rows.iter().map(|row| (row[position - 1], row[position]));
        let rises = pairs.clone().filter(|(one, next)| one < next).count();
        // An order of the user's own, as by suit, shows in that no two items ever change places. Among so
        // many fair rows, 18 pairs would.
        let never_turns = || {
            let seen: HashSet<_> = pairs.clone().collect();
            !seen.iter().any(|&(one, next)| seen.contains(&(next, one)))
        };
        let is_monotonic = rises == 0 || rises == rows.len();
        let has_enough_rows = rows.len() >= 6 * size;
        is_monotonic || (has_enough_rows && never_turns())
    };
    (1..rows[0].len()).map(is_sorted).collect()
}
