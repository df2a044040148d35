//! The items of a file, and the number that each has in the tests.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use yates_core::Card;

use super::row::Row;
use crate::item::Item;

const GIVE_SIZE: &str = "the rows hold different items, so they are draws, and no test can see an item that never \
    comes: give the number of items as SIZE, as in yates audit 49; for named cards, give --deck";

pub(super) struct Items {
    /// By number. An item with copies stands several times. Any that first come late are added.
    pub names: Vec<Item>,
    pub size: usize,
    /// For each spelling, the first of its numbers.
    firsts: FxHashMap<Item, usize>,
    keeps_case: bool,
    /// At the first of each item's numbers: how many copies it has, and how many this row has used.
    copies: Vec<u32>,
    used: Vec<u32>,
    /// The numbers, with those of each item's copies in any order.
    numbers: Vec<u32>,
    random: fastrand::Rng,
}

impl Items {
    pub fn new(mut names: Vec<Item>, size: usize, keeps_case: bool) -> Self {
        names.sort_by_cached_key(|name| (name.lower_case(), name.clone()));
        let (mut firsts, mut copies) = (FxHashMap::default(), vec![1; size]);
        for (number, name) in names.iter().enumerate() {
            let first = *firsts.entry(key_of(name, keeps_case)).or_insert(number);
            copies[first] = (number - first + 1) as u32;
        }
        let (used, numbers) = (vec![0; size], Vec::from_iter(0..size as u32));
        let random = fastrand::Rng::with_seed(0);
        Self {
            names,
            size,
            firsts,
            keeps_case,
            copies,
            used,
            numbers,
            random,
        }
    }

    /// What the first `rows` hold, which are equally long. `size` is what the user has said.
    pub fn of(rows: &[Row], size: Option<usize>) -> Result<Self, String> {
        let take = rows[0].items.len();
        let content = |row: &Row, keeps_case| {
            let mut keys = Vec::from_iter(row.items.iter().map(|item| key_of(item, keeps_case)));
            keys.sort_unstable();
            keys
        };
        let kinds = |keys: Vec<Item>| keys.chunk_by(Item::eq).count();
        // `Ann` and `ANN` are one item, unless a row has both.
        let has_both = |row| kinds(content(row, true)) > kinds(content(row, false));
        let keeps_case = rows.iter().any(has_both);

        let mut contents = FxHashMap::default();
        for (number, row) in rows.iter().enumerate() {
            let alike = contents.entry(FxBuildHasher.hash_one(content(row, keeps_case)));
            alike.or_insert((0, Reverse(number))).0 += 1;
        }
        let (count, Reverse(typical)) = contents.into_values().max().expect("there are rows");
        // If most rows hold the same items, one that doesn't is a fault, and no draw.
        if size.unwrap_or(take) == take && 2 * count >= rows.len() && take > 1 {
            let mut names = rows[typical].items.clone();
            names.sort_unstable();
            // Numbers that repeat are a fault of the shuffle, unless all do so alike, as in a shoe.
            let runs = Vec::from_iter(names.chunk_by(Item::eq).map(<[_]>::len));
            let is_uneven = runs.iter().any(|&len| len != runs[0]);
            if runs.len() == 1 || is_uneven && names[take - 1].number().is_some() {
                names.dedup();
            }
            return Ok(Self::new(names, take, keeps_case));
        }

        let mut seen = FxHashMap::default();
        for row in rows {
            for item in &row.items {
                seen.entry(key_of(item, keeps_case))
                    .or_insert((0, item, row))
                    .0 += 1;
            }
        }
        let cards = seen.keys().filter(|item| item.is_card()).count();
        let has_all_cards = cards == 52 + usize::from(seen.contains_key(&Item::Card(Card::JOKER)));
        let size = size.or(has_all_cards.then_some(cards)).ok_or(GIVE_SIZE)?;
        let rarest = seen
            .values()
            .min_by_key(|(count, item, _)| (count, Reverse(item)));
        if let Some((_, item, row)) = rarest.filter(|_| seen.len() > size) {
            let (item, count) = (item.quoted(), seen.len());
            return Err(row.fault(format!(
                "{item} is the rarest of {count} items, but there are only {size}"
            )));
        }
        let mut names = Vec::from_iter(seen.values().map(|&(_, item, _)| item.clone()));
        // With both ends in sight, numbers between them that haven't come are known by name.
        let ends = Vec::from_iter(names.iter().min().into_iter().chain(names.iter().max()));
        if let [&Item::Number(first), &Item::Number(last)] = ends[..]
            && last - first + 1 == size as i64
        {
            names = Vec::from_iter((first..=last).map(Item::Number));
        }
        Ok(Self::new(names, size, keeps_case))
    }

    pub fn has_copies(&self) -> bool {
        self.copies.iter().any(|&copies| copies > 1)
    }

    /// For each of the row's items, the first of its numbers.
    pub fn kinds_of(&mut self, row: &Row) -> Result<Vec<usize>, String> {
        let mut firsts = Vec::with_capacity(row.items.len());
        for item in &row.items {
            firsts.push(self.first_of(item).map_err(|cause| row.fault(cause))?);
        }
        Ok(firsts)
    }

    /// A different number for each of the row's items.
    pub fn numbers_of(&mut self, row: &Row) -> Result<Vec<u32>, String> {
        let firsts = self.kinds_of(row)?;
        let mut numbers = Vec::with_capacity(row.items.len());
        for (item, &first) in row.items.iter().zip(&firsts) {
            let (copies, used) = (self.copies[first], self.used[first]);
            if used == copies {
                let times = if copies == 1 { "twice" } else { "too often" };
                let cure = "pick the items with --columns; if a deck has copies, give --deck";
                return Err(row.fault(format!("{} appears {times}: {cure}", item.quoted())));
            }
            // Copies that are told apart at random make a fair shoe a fair permutation.
            let next = first + used as usize;
            if copies > 1 {
                self.numbers
                    .swap(next, next + self.random.u32(..copies - used) as usize);
            }
            numbers.push(self.numbers[next]);
            self.used[first] += 1;
        }
        firsts.into_iter().for_each(|first| self.used[first] = 0);
        Ok(numbers)
    }

    fn first_of(&mut self, item: &Item) -> Result<usize, String> {
        if let Some(&first) = self.firsts.get(item) {
            return Ok(first);
        }
        let (key, size) = (key_of(item, self.keeps_case), self.size);
        let first = *self.firsts.entry(key).or_insert(self.names.len());
        if first == size {
            return Err(format!(
                "{} is not among the {size} items of the other rows",
                item.quoted()
            ));
        } else if first == self.names.len() {
            self.names.push(item.clone());
        }
        self.firsts.insert(item.clone(), first);
        Ok(first)
    }
}

fn key_of(item: &Item, keeps_case: bool) -> Item {
    if keeps_case {
        item.clone()
    } else {
        item.lower_case()
    }
}
