//! Audits as text for people, and as JSON for scripts.

use std::fmt::Write;

use serde_json::{Value, json};

use super::findings::{Finding, threshold};
use super::{Audit, Verdict};

const SAMPLE_VALUES_SHOWN: usize = 24;

impl Audit {
    fn nanoseconds_per_row(&self) -> Option<f64> {
        self.time
            .filter(|_| self.tally.rows > 0)
            .map(|time| time.as_secs_f64() * 1e9 / self.tally.rows as f64)
    }

    /// The name with its control characters made visible, since a file name can hold any.
    pub(super) fn printable_name(&self) -> String {
        let is_unprintable = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        self.name.replace(is_unprintable, "\u{fffd}")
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
            number + if finding.fails(threshold(findings)) { " FAIL" } else { "" }
        });
        let time = self.nanoseconds_per_row().map_or("-".into(), |time| format!("{time:.0} ns"));
        let verdict = match Verdict::of(findings) {
            Verdict::Pass => "pass",
            Verdict::Fail => "FAIL",
            Verdict::None => "none",
        };
        [self.printable_name(), time].into_iter().chain(p_values).chain([verdict.into()]).collect()
    }
}

/// The audits side by side. There is at least one, and all have the same size and count.
pub(crate) fn text(audits: &[Audit]) -> String {
    let findings: Vec<_> = audits.iter().map(|audit| audit.tally.findings()).collect();
    let tests = &findings[0];
    let labels =
        ["", "time per row"].into_iter().chain(tests.iter().map(|test| test.name)).chain(["verdict"]);
    let mut columns = vec![labels.map(String::from).collect::<Vec<_>>()];
    columns.extend(audits.iter().zip(&findings).map(|(audit, findings)| audit.column(findings)));

    let mut text =
        format!("{} rows of {} items; two-sided p-values\n\n", audits[0].tally.rows, audits[0].tally.size);
    let mut line =
        |line: &str| writeln!(text, "{}", line.trim_end()).expect("writing to a string cannot fail");
    let widths: Vec<_> = columns
        .iter()
        .map(|cells| cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0))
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

    line("\nFirst row:");
    for audit in audits {
        let values: Vec<_> = audit.sample.iter().take(SAMPLE_VALUES_SHOWN).map(u32::to_string).collect();
        let more = if audit.sample.len() > values.len() { " …" } else { "" };
        line(&format!("  {:18} {}{more}", audit.printable_name(), values.join(" ")));
    }
    line("\nWhat a failure means:");
    for test in tests {
        let remark = test
            .p_value
            .as_ref()
            .map_or_else(|reason| format!("(skipped: {reason})"), |_| test.meaning.into());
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

pub(crate) fn json(audits: &[Audit], seed: Option<u64>) -> Value {
    let source = |audit: &Audit| {
        let findings = audit.tally.findings();
        let test = |finding: &Finding| {
            json!({
                "name": finding.name,
                "p_value": finding.p_value.as_ref().ok(),
                "failed": finding.fails(threshold(&findings)),
                "skipped": finding.p_value.as_ref().err(),
                "meaning": finding.meaning,
            })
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
            "sample": audit.sample,
            "tests": findings.iter().map(test).collect::<Value>(),
        })
    };
    let tally = &audits[0].tally;
    json!({ "size": tally.size, "rows": tally.rows, "seed": seed, "sources": audits.iter().map(source).collect::<Value>() })
}
