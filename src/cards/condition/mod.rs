//! The language of `dealer`: conditions and expressions as `docs/conditions.md` describes them, and scripts.

mod bounds;
mod compile;
mod kaplan;
mod measure;
#[cfg(feature = "cli")]
mod predeal;
mod program;
mod scanner;
mod scoring;
#[cfg(feature = "cli")]
pub(crate) mod script;
#[cfg(feature = "cli")]
mod script_syntax;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::compile::Compiler;
pub(crate) use self::program::{Program, TILE};
use self::scanner::Scanner;
use self::syntax::{Expression, Parser};
use crate::error::require;
use crate::{Deals, Error};

pub(crate) const MAX_TEXT_BYTES: usize = 64 << 10;

/// The characters shown on each side of a fault.
const CONTEXT: usize = 40;

/// More would bury the first, and swell a gRPC message.
const MAX_WARNINGS: usize = 10;

/// A fault or a warning: at which byte of the text, and what is wrong.
struct Remark(usize, String);

/// A text, and the field that messages about it name.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub field: &'static str,
    pub text: &'a str,
}

pub(super) struct Compiled {
    pub condition: Option<Program>,
    /// One result for each expression.
    pub values: Program,
    /// Of what is valid, but can hardly be meant.
    pub warnings: Vec<String>,
}

/// Compiles a condition, and expressions to average and to count, which may use its names.
pub(super) fn compile(
    condition: Option<&str>,
    averaged: &[Text],
    counted: &[Text],
    deals: &Deals,
) -> Result<Compiled, Error> {
    let condition = condition.map(|text| Text { field: "condition", text });
    for texts in [condition.as_slice(), &[averaged, counted].concat()] {
        let (field, len) = (
            texts.first().map_or("", |text| text.field),
            texts.iter().map(|text| text.text.len()).sum::<usize>(),
        );
        require!(
            len <= MAX_TEXT_BYTES,
            field,
            "{field} is {len} bytes long, but may be at most {MAX_TEXT_BYTES}"
        );
        require!(
            texts.is_empty() || deals.are_all_different(),
            field,
            "{field} needs a deck with no doubled cards and no jokers"
        );
    }
    let (mut compiler, mut warnings) = (Compiler::new(deals.hands()), Vec::new());
    let mut names = HashSet::new();
    let mut take = |text: Text, read: fn(&mut Parser, &mut Compiler) -> Result<usize, Remark>| {
        let mut parser = Parser::new(text.text).map_err(|fault| fault.into_error(text))?;
        parser.names = std::mem::take(&mut names);
        let step = read(&mut parser, &mut compiler).map_err(|fault| fault.into_error(text))?;
        warnings.extend(warnings_of(&mut parser, &mut compiler, text));
        names = parser.names;
        Ok::<_, Error>(step)
    };
    let condition = condition.map(|text| take(text, read_condition)).transpose()?;
    let mut results = Vec::new();
    for &text in averaged {
        results.push(take(text, |parser, compiler| compiler.averaged(&lone_expression(parser)?))?);
    }
    for &text in counted {
        results.push(take(text, |parser, compiler| compiler.expression(&lone_expression(parser)?))?);
    }
    let mut condition = condition.map(|step| compiler.program(&[step]));
    warnings.truncate(MAX_WARNINGS);
    warnings.extend(condition.as_mut().and_then(|program| constancy(program, deals)));
    Ok(Compiled { condition, values: compiler.program(&results), warnings })
}

fn read_condition(parser: &mut Parser, compiler: &mut Compiler) -> Result<usize, Remark> {
    let (mut statements, mut last) = (Vec::new(), 0);
    while !parser.is_at_end() {
        last = parser.scanner.offset;
        statements.push(parser.statement()?);
    }
    let lacking = || Remark(last, "there is no condition: = only defines a name, and == compares".into());
    compiler.statements(&statements)?.ok_or_else(lacking)
}

fn lone_expression<'a>(parser: &mut Parser<'a>) -> Result<Expression<'a>, Remark> {
    let expression = parser.whole_expression()?;
    if parser.is_at_end() { Ok(expression) } else { Err(parser.scanner.expected("an operator")) }
}

/// The expressions of `text`, of which there are at most `limit`. Commas in parentheses, quotes and comments
/// don't separate them. A malformed text is left for the parser to find.
pub(super) fn split_at_commas(text: &str, limit: usize) -> Vec<&str> {
    let mut expressions = Vec::new();
    let mut start = 0;
    let mut scan = || {
        let mut scanner = Scanner::new(text)?;
        let mut depth = 0i64;
        while let Some(letter) = scanner.rest().chars().next().filter(|_| expressions.len() + 1 < limit) {
            depth += i64::from(letter == '(') - i64::from(letter == ')');
            if letter == ',' && depth == 0 {
                expressions.push(text[start..scanner.offset].trim());
                start = scanner.offset + 1;
            }
            if scanner.string()?.is_none() {
                scanner.advance(letter.len_utf8())?;
            }
        }
        Ok::<_, Remark>(())
    };
    scan().ok();
    expressions.push(text[start..].trim());
    expressions
}

/// The first warnings about `text`. Each cause is given once.
fn warnings_of(parser: &mut Parser, compiler: &mut Compiler, text: Text) -> Vec<String> {
    let mut remarks = std::mem::take(&mut parser.warnings);
    remarks.append(&mut compiler.warnings);
    remarks.sort_by_key(|remark| remark.0);
    let mut causes = HashSet::new();
    remarks
        .iter()
        .filter(|remark| causes.insert(&remark.1))
        .take(MAX_WARNINGS)
        .map(|remark| remark.located(text))
        .collect()
}

fn constancy(condition: &mut Program, deals: &Deals) -> Option<String> {
    let is_true = condition.prove_constant(|step| bounds::values_of(step, deals))?;
    Some(format!(
        "the condition is true of {}",
        if is_true { "every deal, so it leaves none out" } else { "no deal" }
    ))
}

impl Remark {
    /// The number of its line, and that line up to the place.
    fn line_start<'a>(&self, text: &'a str) -> (usize, &'a str) {
        let before = &text[..self.0];
        let line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        (line_ends + 1, before.rsplit(['\n', '\r']).next().unwrap_or_default())
    }

    fn located(&self, Text { field, text }: Text) -> String {
        let (line, left) = self.line_start(text);
        format!("{field}, line {line}, column {}: {}", left.chars().count() + 1, self.1)
    }

    fn into_error(self, whole @ Text { field, text }: Text) -> Error {
        let left = self.line_start(text).1;
        let left: String = left.chars().skip(left.chars().count().saturating_sub(CONTEXT)).collect();
        let right = text[self.0..].chars().take_while(|letter| !matches!(letter, '\n' | '\r')).take(CONTEXT);
        let shown = String::from_iter(left.chars().chain(right)).replace(char::is_control, " ");
        let indent = " ".repeat(left.chars().count());
        Error::invalid(field, format!("{}\n  {shown}\n  {indent}^", self.located(whole)))
    }
}
