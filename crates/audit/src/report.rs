//! Audits as text for people, and as JSON for scripts.

use serde_json::{Value as Json, json};
use yates_core::text::without_keys;

use super::findings::{Finding, Verdict, threshold};
use super::item::Item;
use super::outcome::{Audit, Evidence};

const SAMPLE_VALUES_SHOWN: usize = 24;

impl Audit {
    fn nanoseconds_per_row(&self) -> Option<f64> {
        let rows = self.evidence.table().rows;
        let time = self.time.filter(|_| rows > 0)?;
        Some(time.as_secs_f64() * 1e9 / rows as f64)
    }

    pub(super) fn printable_name(&self) -> String {
        printable(&self.name)
    }

    pub(super) fn printable_item(&self, number: usize) -> Option<String> {
        Some(printable(&self.items.get(number)?.to_string()))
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
            let name = self.printable_item(item as usize);
            let name = name.unwrap_or("one that never came".into());
            format!("{name}, {count} times")
        });
        Some(format!(
            "Rarest: {rarest}. Commonest: {commonest}. A fair share is {:.1} times.",
            draws.expected()
        ))
    }

    /// The audit's column of the table, from its name to its verdict.
    fn column(&self) -> Vec<String> {
        let findings = &self.evidence.findings();
        let time = self.nanoseconds_per_row();
        let time = time.map_or("-".into(), |time| format!("{time:.0} ns"));
        let mut cells = vec![self.printable_name(), time];
        for finding in findings {
            let number = match finding.p_value {
                Err(_) => "skipped".into(),
                Ok(p_value @ 0.001..) => format!("{p_value:.3}"),
                Ok(p_value @ 1e-300..) => format!("{p_value:.1e}"),
                Ok(_) => "<1e-300".into(),
            };
            let fails = finding.fails(threshold(findings));
            cells.push(number + if fails { " FAIL" } else { "" });
        }
        cells.push(match Verdict::of(findings) {
            Verdict::Pass => "pass".into(),
            Verdict::Fail => "FAIL".into(),
            Verdict::None => "none".into(),
        });
        cells
    }
}

/// A file's name or a label, with its control characters made visible.
fn printable(text: &str) -> String {
    let is_unprintable =
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    without_keys(&text.replace(is_unprintable, "\u{fffd}"))
}

/// The audits side by side. There is at least one, and all have the same size and count.
pub fn text(audits: &[Audit]) -> String {
    let tests = audits[0].evidence.findings();
    let mut labels = vec![String::new(), "time per row".into()];
    labels.extend(tests.iter().map(|test| test.name.into()));
    labels.push("verdict".into());
    let mut table = vec![String::new(); labels.len()];
    let columns = audits.iter().map(Audit::column);
    for cells in [labels].into_iter().chain(columns) {
        let width = cells
            .iter()
            .map(|cell| cell.chars().count())
            .fold(0, usize::max);
        for (line, cell) in table.iter_mut().zip(cells) {
            *line += &format!("{cell:width$}   ");
        }
    }

    let mut lines = vec![
        format!("{}; two-sided p-values", audits[0].what_the_rows_are()),
        String::new(),
    ];
    lines.extend(table);
    lines.extend(audits[0].extremes().map(|extremes| format!("\n{extremes}")));
    lines.push("\nFirst row:".into());
    for audit in audits {
        let shown = audit.sample.iter().take(SAMPLE_VALUES_SHOWN);
        let mut values = Vec::from_iter(shown.map(|value| printable(&value.to_string())));
        values.extend((audit.sample.len() > values.len()).then(|| "…".into()));
        lines.push(format!(
            "  {:18} {}",
            audit.printable_name(),
            values.join(" ")
        ));
    }
    lines.push("\nWhat a failure means:".into());
    lines.extend(tests.iter().map(|test| match &test.p_value {
        Ok(_) => format!("  {:18} {}", test.name, test.meaning()),
        Err(reason) => format!("  {:18} (skipped: {reason})", test.name),
    }));
    lines.push(match Verdict::of(&tests) {
        Verdict::None => "\nEvery test was skipped, so there is no verdict.".into(),
        _ => format!(
            "\nA test fails below {:.1e}, so a fair source fails about 1 run in 1,000.\n\
             Passing is no proof of fairness: these tests find only some faults, and only above the noise.",
            threshold(&tests)
        ),
    });
    lines
        .iter()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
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
                "meaning": finding.meaning(),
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
