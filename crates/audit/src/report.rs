//! Audits as text for people, and as JSON for scripts.

use std::fmt::Write;

use serde_json::{Value as Json, json};
use yates_core::text::without_keys;

use super::findings::{Finding, Verdict, threshold};
use super::item::Item;
use super::outcome::{Audit, Evidence};

const SAMPLE_VALUES_SHOWN: usize = 24;

impl Audit {
    fn nanoseconds_per_row(&self) -> Option<f64> {
        let rows = self.evidence.table().rows;
        self.time
            .filter(|_| rows > 0)
            .map(|time| time.as_secs_f64() * 1e9 / rows as f64)
    }

    pub(super) fn printable_name(&self) -> String {
        printable(&self.name)
    }

    fn what_the_rows_are(&self) -> String {
        let table = self.evidence.table();
        let rows = table.rows;
        let take = table.positions.len();
        let size = table.items.len();
        match self.evidence {
            Evidence::Orders(_) => format!("{rows} rows of {size} items"),
            Evidence::Draws(_) if take < size => {
                format!("{rows} draws of {take} from {size} items")
            }
            Evidence::Draws(_) => {
                format!("{rows} rows of {size} items in sorted hands, the first tested as a draw")
            }
        }
    }

    /// For draws, the rarest and the commonest item.
    fn extremes(&self) -> Option<String> {
        let Evidence::Draws(draws) = &self.evidence else {
            return None;
        };
        let [rarest, commonest] = draws.extremes().map(|(item, count)| {
            let name = self
                .items
                .get(item as usize)
                .map_or("one that never came".into(), |name| {
                    printable(&name.to_string())
                });
            format!("{name}, {count} times")
        });
        Some(format!(
            "Rarest: {rarest}. Commonest: {commonest}. A fair share is {:.1} times.",
            draws.expected()
        ))
    }

    /// The audit's column of the table, from its name to its verdict.
    fn column(&self, findings: &[Finding]) -> Vec<String> {
        let p_values = findings.iter().map(|finding| {
            let number = match finding.p_value {
                Err(_) => "skipped".into(),
                Ok(p_value @ 0.001..) => format!("{p_value:.3}"),
                Ok(p_value @ 1e-300..) => format!("{p_value:.1e}"),
                Ok(_) => "<1e-300".into(),
            };
            number
                + if finding.fails(threshold(findings)) {
                    " FAIL"
                } else {
                    ""
                }
        });
        let time = self
            .nanoseconds_per_row()
            .map_or("-".into(), |time| format!("{time:.0} ns"));
        let verdict = match Verdict::of(findings) {
            Verdict::Pass => "pass",
            Verdict::Fail => "FAIL",
            Verdict::None => "none",
        };
        [self.printable_name(), time]
            .into_iter()
            .chain(p_values)
            .chain([verdict.into()])
            .collect()
    }
}

/// A file's name or a label, with its control characters made visible.
pub(super) fn printable(text: &str) -> String {
    let is_unprintable =
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    without_keys(&text.replace(is_unprintable, "\u{fffd}"))
}

/// The audits side by side. There is at least one, and all have the same size and count.
pub fn text(audits: &[Audit]) -> String {
    let findings: Vec<_> = audits
        .iter()
        .map(|audit| audit.evidence.findings())
        .collect();
    let tests = &findings[0];
    let labels = ["", "time per row"]
        .into_iter()
        .chain(tests.iter().map(|test| test.name))
        .chain(["verdict"]);
    let mut columns = vec![labels.map(String::from).collect::<Vec<_>>()];
    columns.extend(
        audits
            .iter()
            .zip(&findings)
            .map(|(audit, findings)| audit.column(findings)),
    );

    let mut text = format!("{}; two-sided p-values\n\n", audits[0].what_the_rows_are());
    let mut line = |line: &str| {
        writeln!(text, "{}", line.trim_end()).expect("writing to a string cannot fail")
    };
    let widths: Vec<_> = columns
        .iter()
        .map(|cells| {
            cells
                .iter()
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0)
        })
        .collect();
    for row in 0..columns[0].len() {
        line(
            &columns
                .iter()
                .zip(&widths)
                .map(|(cells, width)| format!("{:width$}   ", cells[row]))
                .collect::<String>(),
        );
    }

    if let Some(extremes) = audits[0].extremes() {
        line(&format!("\n{extremes}"));
    }
    line("\nFirst row:");
    for audit in audits {
        let values: Vec<_> = audit
            .sample
            .iter()
            .take(SAMPLE_VALUES_SHOWN)
            .map(|value| printable(&value.to_string()))
            .collect();
        let more = if audit.sample.len() > values.len() {
            " …"
        } else {
            ""
        };
        line(&format!(
            "  {:18} {}{more}",
            audit.printable_name(),
            values.join(" ")
        ));
    }
    line("\nWhat a failure means:");
    for test in tests {
        let remark = test.p_value.as_ref().map_or_else(
            |reason| format!("(skipped: {reason})"),
            |_| test.meaning.into(),
        );
        line(&format!("  {:18} {remark}", test.name));
    }
    line(&match Verdict::of(tests) {
        Verdict::None => "\nEvery test was skipped, so there is no verdict.".into(),
        _ => format!(
            "\nA test fails below {:.1e}, so a fair source fails about 1 run in 1,000.\n\
             Passing is no proof of fairness: these tests find only some faults, and only above the noise.",
            threshold(tests)
        ),
    });
    text
}

/// The same for programs, with the `seed` of the rows if they were made here.
pub fn json(audits: &[Audit], seed: Option<u64>) -> Json {
    let source = |audit: &Audit| {
        let findings = audit.evidence.findings();
        let test = |finding: &Finding| {
            json!({
                "name": finding.name,
                "p_value": finding.p_value.as_ref().ok(),
                "failed": finding.fails(threshold(&findings)),
                "skipped": finding.p_value.as_ref().err(),
                "meaning": finding.meaning,
            })
        };
        let [rarest, commonest] = match &audit.evidence {
            Evidence::Orders(_) => [Json::Null, Json::Null],
            Evidence::Draws(draws) => draws.extremes().map(|(item, count)| {
                json!({ "item": audit.items.get(item as usize).map(json_of), "count": count })
            }),
        };
        json!({
            "name": audit.name,
            "verdict": match Verdict::of(&findings) {
                Verdict::Pass => Some("pass"),
                Verdict::Fail => Some("fail"),
                Verdict::None => None,
            },
            "threshold": threshold(&findings),
            "nanoseconds_per_row": audit.nanoseconds_per_row(),
            "sample": audit.sample.iter().map(json_of).collect::<Json>(),
            "rarest": rarest,
            "commonest": commonest,
            "tests": findings.iter().map(test).collect::<Json>(),
        })
    };
    let table = audits[0].evidence.table();
    json!({
        "size": table.items.len(),
        "take": table.positions.len(),
        "rows": table.rows,
        "seed": seed,
        "sources": audits.iter().map(source).collect::<Json>(),
    })
}

fn json_of(item: &Item) -> Json {
    item.number()
        .map_or_else(|| json!(without_keys(&item.to_string())), Json::from)
}
