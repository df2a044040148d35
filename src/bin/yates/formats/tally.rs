//! A tally for people, for scripts and for spreadsheets.

use std::io::{self, Write};

use serde_json::json;
use yates::request::Plan;
use yates::{Average, Frequency, Tally};

use super::csv_cell::needs_apostrophe;

/// The length of the longest bar.
const BAR: f64 = 40.0;

pub(crate) struct TallyReport<'a> {
    pub tally: &'a Tally,
    pub plan: &'a Plan,
}

impl TallyReport<'_> {
    /// `summary` says how many deals were tried and matched.
    pub fn text(&self, summary: &str, with_bars: bool, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{summary}")?;
        for average in &self.tally.averages {
            writeln!(out, "{}", self.line_of(average))?;
        }
        for frequency in &self.tally.frequencies {
            writeln!(out)?;
            write_aligned(&self.lines_of(frequency, with_bars), out)?;
        }
        Ok(())
    }

    /// A head, and then a line for each cell.
    fn lines_of(&self, frequency: &Frequency, with_bars: bool) -> Vec<Line> {
        let mut titles = Vec::from_iter(frequency.expressions.iter().map(|text| one_line(text)));
        titles.extend(["count".into(), "share".into()]);
        let mut lines = vec![Line {
            columns: titles,
            bar: 0,
        }];
        let highest = frequency.cells.values().copied().max().unwrap_or(1);
        let longest_bar = if with_bars { BAR } else { 0.0 };
        for (values, &count) in &frequency.cells {
            let percent = 100.0 * self.share(count);
            // Enough decimals that no share shows as 0.
            let decimals = (1.0 - percent.log10().floor()).max(2.0) as usize;
            let mut columns: Vec<_> = values.iter().map(i32::to_string).collect();
            columns.extend([count.to_string(), format!("{percent:.decimals$}%")]);
            let bar = (longest_bar * count as f64 / highest as f64).round() as usize;
            lines.push(Line { columns, bar });
        }
        lines
    }

    /// The lines of the averages whose standard error of 0 would mislead, for the formats that have only that.
    pub fn lines_of_unseen(&self) -> Vec<String> {
        let averages = self.tally.averages.iter();
        let constant = averages.filter(|average| self.unseen_bound(average).is_some());
        constant.map(|average| self.line_of(average)).collect()
    }

    fn line_of(&self, average: &Average) -> String {
        let estimate = estimate(average, self.unseen_bound(average));
        format!("average {}: {estimate}", one_line(&average.expression))
    }

    /// A literal report holds nothing but what was counted, so that a stored request keeps its bytes.
    fn unseen_bound(&self, average: &Average) -> Option<f64> {
        average.unseen_bound().filter(|_| !self.plan.is_literal())
    }

    fn share(&self, count: u64) -> f64 {
        count as f64 / self.tally.matched as f64
    }

    /// One line. It is put together by hand, since a JSON object would sort its keys.
    pub fn jsonl(&self, out: &mut dyn Write) -> io::Result<()> {
        let Tally {
            tried,
            matched,
            averages,
            frequencies,
            ..
        } = self.tally;
        let averages = averages.iter().map(|average| {
            let expression = json!(average.expression);
            let mean = json!(average.mean());
            let error = json!(average.standard_error());
            format!(r#"{{"expression":{expression},"mean":{mean},"standard_error":{error}}}"#)
        });
        let frequencies = frequencies.iter().map(|frequency| {
            let cells = frequency.cells.iter().map(|(values, count)| {
                format!(r#"{{"values":{},"count":{count}}}"#, json!(values))
            });
            format!(
                r#"{{"expressions":{},"cells":[{}]}}"#,
                json!(frequency.expressions),
                joined(cells)
            )
        });
        write!(out, r#"{{"seed":{},"#, json!(self.plan.origin().seed()))?;
        if let Some(commitment) = self.plan.origin().commitment() {
            write!(out, r#""commitment":"{commitment}","#)?;
        }
        writeln!(
            out,
            r#""tried":{tried},"matched":{matched},"averages":[{}],"frequencies":[{}]}}"#,
            joined(averages),
            joined(frequencies)
        )
    }

    pub fn csv(&self, has_header: bool, out: &mut dyn Write) -> io::Result<()> {
        let Tally {
            tried,
            matched,
            averages,
            frequencies,
            ..
        } = self.tally;
        if has_header {
            writeln!(
                out,
                "kind,expression,value,second_expression,second_value,count,share,mean,standard_error"
            )?;
        }
        writeln!(out, "tried,,,,,{tried},,,\nmatched,,,,,{matched},,,")?;
        for average in averages {
            let [mean, error] = [average.mean(), average.standard_error()]
                .map(|value| value.map_or(String::new(), |value| value.to_string()));
            writeln!(
                out,
                "average,{},,,,{matched},,{mean},{error}",
                cell(&average.expression)
            )?;
        }
        for Frequency {
            expressions, cells, ..
        } in frequencies
        {
            let names: Vec<_> = expressions.iter().map(|text| cell(text)).collect();
            for (values, &count) in cells {
                let first = format!("{},{}", names[0], values[0]);
                let second = match (names.get(1), values.get(1)) {
                    (Some(name), Some(value)) => format!("{name},{value}"),
                    _ => ",".into(),
                };
                let share = self.share(count);
                writeln!(out, "frequency,{first},{second},{count},{share},,")?;
            }
        }
        Ok(())
    }
}

/// One line of a frequency, for people.
struct Line {
    columns: Vec<String>,
    /// Its length.
    bar: usize,
}

fn write_aligned(lines: &[Line], out: &mut dyn Write) -> io::Result<()> {
    let mut widths = vec![0; lines[0].columns.len()];
    for line in lines {
        for (width, column) in widths.iter_mut().zip(&line.columns) {
            *width = column.chars().count().max(*width);
        }
    }
    for line in lines {
        let mut text = String::new();
        for (width, column) in widths.iter().zip(&line.columns) {
            // A format's width stops at 65,535, and an expression can be longer.
            let padding = " ".repeat(width - column.chars().count());
            text += &format!("{padding}{column}  ");
        }
        text += &"█".repeat(line.bar);
        writeln!(out, "{}", text.trim_end())?;
    }
    Ok(())
}

fn joined(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(",")
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().to_owned()
}

/// In quotes, and behind an apostrophe if a spreadsheet would take it for a formula.
fn cell(text: &str) -> String {
    let text = one_line(text);
    let guard = if needs_apostrophe(&text) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// The mean and its standard error, with the decimals that two digits of the error need.
fn estimate(average: &Average, unseen_bound: Option<f64>) -> String {
    if let Some((mean, bound)) = average.mean().zip(unseen_bound) {
        let count = average.count;
        let seen = if mean == 0.0 {
            format!("none came in {count} deals: its chance")
        } else {
            format!("the same in all {count} deals: the chance of another value")
        };
        return format!("{mean} ({seen} is below {bound:.1e}, with 95% confidence)");
    }
    match (average.mean(), average.standard_error()) {
        (Some(mean), Some(error)) if error > 0.0 => {
            let decimals = (1.0 - error.log10().floor()).max(0.0) as usize;
            format!("{mean:.decimals$} (standard error {error:.decimals$})")
        }
        (Some(mean), Some(_)) => format!("{mean} (standard error 0)"),
        (Some(mean), None) => mean.to_string(),
        (None, _) => "undefined".into(),
    }
}
