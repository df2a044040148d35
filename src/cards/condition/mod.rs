//! Conditions in the expression language of `dealer`, as `docs/conditions.md` describes it.

mod compile;
mod measure;
mod program;
mod syntax;
#[cfg(test)]
mod tests;

pub(super) use self::program::Program;
use super::Hand;
use crate::Error;
use crate::error::require;

pub(crate) const MAX_TEXT_BYTES: usize = 64 << 10;

/// The characters shown on each side of a fault.
const CONTEXT: usize = 40;

/// What is wrong, and at which byte of the text.
struct Fault(usize, String);

pub(super) fn compile(text: &str, hands: &[Hand]) -> Result<Program, Error> {
    let len = text.len();
    require!(
        len <= MAX_TEXT_BYTES,
        "condition",
        "condition is {len} bytes long, but may be at most {MAX_TEXT_BYTES}"
    );
    syntax::parse(text)
        .and_then(|statements| compile::compile(&statements, hands))
        .map_err(|fault| point_at(text, fault))
}

fn point_at(text: &str, Fault(offset, cause): Fault) -> Error {
    let (before, after) = text.split_at(offset);
    let before = before.replace("\r\n", "\n").replace('\r', "\n");
    let left: Vec<_> = before.rsplit('\n').next().unwrap_or_default().chars().collect();
    let (line, column) = (before.matches('\n').count() + 1, left.len() + 1);
    let left = &left[left.len().saturating_sub(CONTEXT)..];
    let right = after.chars().take_while(|letter| !matches!(letter, '\n' | '\r')).take(CONTEXT);
    let shown = String::from_iter(left.iter().copied().chain(right)).replace(char::is_control, " ");
    let indent = " ".repeat(left.len());
    Error::invalid(
        "condition",
        format!("condition, line {line}, column {column}: {cause}\n  {shown}\n  {indent}^"),
    )
}
