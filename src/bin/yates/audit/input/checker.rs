//! From the values of a row to different items, or to the reason why it has none.

use super::items::Items;
use super::row::{FileRow, Value};

pub(super) struct Checker {
    pub items: Items,
    take: usize,
    /// Whether the number of items comes from the first rows, and not from the user.
    is_size_guessed: bool,
    /// At the first of each item's numbers: how many it has, and how many this row has used.
    copies: Vec<u32>,
    used: Vec<u32>,
    /// The numbers, with those of each item's copies in any order.
    numbers: Vec<u32>,
    random: fastrand::Rng,
    rows: u64,
}

impl Checker {
    pub fn new(items: Items, take: usize, is_size_guessed: bool) -> Self {
        let copies = items.copies();
        let used = vec![0; items.size];
        let numbers = (0..items.size as u32).collect();
        Self {
            items,
            take,
            is_size_guessed,
            copies,
            used,
            numbers,
            random: fastrand::Rng::with_seed(0),
            rows: 0,
        }
    }

    pub fn has_copies(&self) -> bool {
        self.copies.contains(&0)
    }

    /// `skipped` values have been removed from the row.
    pub fn check(&mut self, row: &FileRow, skipped: usize) -> Result<Vec<u32>, String> {
        self.rows += 1;
        self.numbers_of(&row.values, skipped)
            .map_err(|cause| format!("{}: {cause}", row.place))
    }

    fn numbers_of(&mut self, values: &[Value], skipped: usize) -> Result<Vec<u32>, String> {
        if self.items.are_numbers()
            && let Some(word) = values.iter().find(|value| value.number().is_none())
        {
            let rule = "values are separated by spaces, tabs, commas or semicolons";
            return Err(format!("{} is not a number ({rule})", word.quoted()));
        }
        if values.len() != self.take {
            let [found, wanted] = [values.len(), self.take].map(|len| len + skipped);
            let others = if self.rows == 1 {
                "most rows have"
            } else {
                "the first row has"
            };
            return Err(format!("there are {found} values, but {others} {wanted}"));
        }
        let mut firsts = Vec::with_capacity(values.len());
        for value in values {
            firsts.push(
                self.items
                    .number_of(value)
                    .map_err(|cause| cause + self.hint(values, false))?,
            );
        }
        let mut row = Vec::with_capacity(values.len());
        for (&first, value) in firsts.iter().zip(values) {
            let copies = self.copies[first as usize];
            let used = self.used[first as usize];
            if used == copies {
                let times = if copies == 1 {
                    "twice".into()
                } else {
                    format!("more than {copies} times")
                };
                return Err(format!(
                    "{} appears {times}{}",
                    value.quoted(),
                    self.hint(values, true)
                ));
            }
            // Copies that are told apart at random make a fair shoe a fair permutation.
            let next = (first + used) as usize;
            if copies > 1 {
                self.numbers
                    .swap(next, next + self.random.u32(..copies - used) as usize);
            }
            row.push(self.numbers[next]);
            self.used[first as usize] += 1;
        }
        for first in firsts {
            self.used[first as usize] = 0;
        }
        Ok(row)
    }

    fn hint(&self, values: &[Value], is_doubled: bool) -> &'static str {
        let is_whole = self.take == self.items.size;
        // A column of row numbers, from 0 or from 1, is the usual reason for an early row to be wrong.
        let may_be_index = self.rows <= 3
            && values[0]
                .number()
                .is_some_and(|first| [0.0, 1.0].contains(&(self.rows as f64 - first)));
        if is_whole && may_be_index {
            " (a row must be a whole permutation, with no index column)"
        } else if is_doubled && !is_whole {
            " (a draw has no item twice: cut away other columns, such as a ball from a second drum; if these are \
             hands of named cards, give --deck)"
        } else if !is_doubled && self.is_size_guessed {
            " (if the rows are drawn from more items, give their number as SIZE)"
        } else {
            ""
        }
    }
}
