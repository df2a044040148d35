//! Conditions in the expression language of `dealer`, as `docs/conditions.md` describes it.

mod bounds;
mod compile;
mod measure;
mod program;
mod scanner;
mod syntax;
#[cfg(test)]
mod tests;

pub(super) use self::program::Program;
use crate::error::require;
use crate::{Deals, Error};

pub(crate) const MAX_TEXT_BYTES: usize = 64 << 10;

/// The characters shown on each side of a fault.
const CONTEXT: usize = 40;

/// More would bury the first, and swell a gRPC message.
const MAX_WARNINGS: usize = 10;

/// A fault or a warning: at which byte of the text, and what is wrong.
struct Remark(usize, String);

/// The program, and warnings of what is valid but can hardly be meant.
pub(super) fn compile(text: &str, deals: &Deals) -> Result<(Program, Vec<String>), Error> {
    let len = text.len();
    require!(
        len <= MAX_TEXT_BYTES,
        "condition",
        "condition is {len} bytes long, but may be at most {MAX_TEXT_BYTES}"
    );
    let mut remarks = Vec::new();
    let program = syntax::parse(text, &mut remarks)
        .and_then(|statements| compile::compile(&statements, deals.hands(), &mut remarks))
        .map_err(|fault| fault.into_error(text))?;
    remarks.sort_by_key(|remark| remark.0);
    let mut warnings: Vec<_> = remarks.iter().take(MAX_WARNINGS).map(|remark| remark.located(text)).collect();
    match program.constant_truth(|step| bounds::values_of(step, deals)) {
        Some(true) => warnings.push("the condition is true of every deal, so it leaves none out".into()),
        Some(false) => warnings.push("the condition is true of no deal".into()),
        None => {}
    }
    Ok((program, warnings))
}

impl Remark {
    /// The number of its line, and that line up to the place.
    fn line_start<'a>(&self, text: &'a str) -> (usize, &'a str) {
        let before = &text[..self.0];
        let line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        (line_ends + 1, before.rsplit(['\n', '\r']).next().unwrap_or_default())
    }

    fn located(&self, text: &str) -> String {
        let (line, left) = self.line_start(text);
        format!("condition, line {line}, column {}: {}", left.chars().count() + 1, self.1)
    }

    fn into_error(self, text: &str) -> Error {
        let left = self.line_start(text).1;
        let left: String = left.chars().skip(left.chars().count().saturating_sub(CONTEXT)).collect();
        let right = text[self.0..].chars().take_while(|letter| !matches!(letter, '\n' | '\r')).take(CONTEXT);
        let shown = String::from_iter(left.chars().chain(right)).replace(char::is_control, " ");
        let indent = " ".repeat(left.chars().count());
        Error::invalid("condition", format!("{}\n  {shown}\n  {indent}^", self.located(text)))
    }
}
