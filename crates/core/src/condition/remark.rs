//! Faults and warnings, and where in a text they are.

use std::collections::HashSet;

use crate::text::{garbles_text, masked};
use crate::{Error, invalid};

/// The characters shown on each side of a fault.
const CONTEXT: usize = 40;

/// More would bury the first, and swell a response.
pub(super) const MAX_WARNINGS: usize = 10;

/// A fault or a warning: at which byte of the text, and what is wrong.
pub(super) struct Remark(pub usize, pub String);

/// A [`Remark`] at byte `$at`, with a formatted cause.
macro_rules! remark {
    ($at:expr, $($cause:tt)+) => {
        $crate::condition::remark::Remark($at, format!($($cause)+))
    };
}
pub(super) use remark;

/// Returns a [`remark`] unless `$holds`.
macro_rules! require_at {
    ($holds:expr, $($remark:tt)+) => {
        if !$holds {
            return Err($crate::condition::remark::remark!($($remark)+));
        }
    };
}
pub(super) use require_at;

/// A text of a request.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub field: &'static str,
    /// What messages call it.
    pub name: &'static str,
    pub text: &'a str,
}

impl<'a> Text<'a> {
    pub fn each(
        field: &'static str,
        name: &'static str,
        texts: impl IntoIterator<Item = &'a String>,
    ) -> Vec<Self> {
        Vec::from_iter(texts.into_iter().map(|text| Self { field, name, text }))
    }
}

impl Remark {
    /// The number of its line, and that line up to the place.
    fn line_start<'a>(&self, text: &'a str) -> (usize, &'a str) {
        let before = &text[..self.0];
        let line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let line_start = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        (line_ends + 1, line_start)
    }

    fn located(&self, Text { name, text, .. }: Text) -> String {
        let (line, left) = self.line_start(text);
        let column = left.chars().count() + 1;
        format!("{name}, line {line}, column {column}: {}", self.1)
    }

    pub fn into_error(self, whole @ Text { field, text, .. }: Text) -> Error {
        let text = &masked(text);
        let left = self.line_start(text).1;
        let hidden = left.chars().count().saturating_sub(CONTEXT);
        let left = String::from_iter(left.chars().skip(hidden));
        let right = text[self.0..]
            .split(['\n', '\r'])
            .next()
            .unwrap_or_default();
        let right = right.chars().take(CONTEXT);
        let shown = String::from_iter(left.chars().chain(right)).replace(garbles_text, " ");
        let indent = " ".repeat(left.chars().count());
        invalid!(field, "{}\n  {shown}\n  {indent}^", self.located(whole))
    }
}

/// The first of these remarks about `text`. Each cause is given once.
pub(super) fn as_warnings(mut remarks: Vec<Remark>, text: Text) -> Vec<String> {
    remarks.sort_by_key(|remark| remark.0);
    let mut causes = HashSet::new();
    let firsts = remarks.iter().filter(|remark| causes.insert(&remark.1));
    firsts
        .take(MAX_WARNINGS)
        .map(|remark| remark.located(text))
        .collect()
}
