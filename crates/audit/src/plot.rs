//! The position tables as a heat map.

use std::fmt::Write;

use svg::Document;
use svg::node::element::{Group, Path, Rectangle, Text};

use super::findings::Verdict;
use super::item::Item;
use super::outcome::Audit;
use super::report::printable;

const SIDE: f64 = 312.0;
const LEFT: f64 = 64.0;
const TOP: f64 = 64.0;
const PANEL: f64 = LEFT + SIDE + 16.0;

/// The shades on each side of white.
const SHADES: i32 = 10;

/// The scale spans at least this many standard errors, so that mere noise stays pale.
const MIN_SPAN: f64 = 8.0;

/// An SVG picture with a panel for each audit, all on one colour scale.
pub fn heat_map(audits: &[Audit]) -> String {
    let cells = audits
        .iter()
        .flat_map(|audit| audit.evidence.table().cells())
        .filter(|&(_, expected)| expected > 0.0);
    let widest = cells.map(|(count, expected)| {
        excess(count, expected)
            .abs()
            .max(100.0 * MIN_SPAN / expected.sqrt())
    });
    let span = widest.fold(0.0, f64::max).ceil().max(1.0);

    let width = PANEL * audits.len() as f64 + 110.0;
    let height = TOP + SIDE + 52.0;
    let title = format!(
        "How often each item lands at each position, in {} rows",
        audits[0].evidence.table().rows
    );
    let document = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("height", height)
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .add(rectangle(0.0, 0.0, width, height, "white"))
        .add(label(width / 2.0, 22.0, &title).set("font-size", 14));
    let parts = audits
        .iter()
        .map(|audit| panel(audit, span))
        .chain([colour_scale(span)]);
    let placed = parts.zip(0..).map(|(part, at)| {
        part.set(
            "transform",
            format!("translate({} {TOP})", LEFT + PANEL * f64::from(at)),
        )
    });
    placed.fold(document, Document::add).to_string()
}

/// By how many percent a count is above its fair share.
fn excess(count: f64, expected: f64) -> f64 {
    if expected > 0.0 {
        100.0 * (count / expected - 1.0)
    } else {
        0.0
    }
}

fn panel(audit: &Audit, span: f64) -> Group {
    let table = audit.evidence.table();
    let columns = table.positions.bin_sizes.len();
    let bins = table.items.bin_sizes.len();
    // One path for each shade keeps the file small.
    let mut outlines = vec![String::new(); 2 * SHADES as usize + 1];
    for (cell, (count, expected)) in table.cells().enumerate() {
        let shade = (excess(count, expected) / span * f64::from(SHADES)).round() as i32;
        write!(
            outlines[(shade + SHADES) as usize],
            "M{} {}h1v1h-1z",
            cell / bins,
            cell % bins
        )
        .expect("it is a string");
    }
    let paths = outlines
        .into_iter()
        .zip(-SHADES..)
        .filter(|(outline, _)| !outline.is_empty());
    let grid = Group::new()
        .set(
            "transform",
            format!("scale({} {})", SIDE / columns as f64, SIDE / bins as f64),
        )
        .set("shape-rendering", "crispEdges");
    let grid = paths.fold(grid, |grid, (outline, shade)| {
        grid.add(Path::new().set("d", outline).set("fill", colour(shade)))
    });

    let verdict = match audit.verdict() {
        Verdict::Pass => "passes",
        Verdict::Fail => "fails",
        Verdict::None => "no verdict",
    };
    let name = audit.printable_name();
    let name = name
        .char_indices()
        .rev()
        .nth(28)
        .map_or(name.clone(), |(from, _)| format!("…{}", &name[from..]));
    let mut panel = Group::new()
        .add(grid)
        .add(rectangle(0.0, 0.0, SIDE, SIDE, "none").set("stroke", "#888"))
        .add(label(SIDE / 2.0, -10.0, &format!("{name}: {verdict}")).set("font-weight", "bold"))
        .add(label(SIDE / 2.0, SIDE + 38.0, "position"))
        .add(label(-SIDE / 2.0, -50.0, "item").set("transform", "rotate(-90)"));
    let first = usize::from(audit.items.first() == Some(&Item::Number(1)));
    for (tick, at) in ticks(table.positions.len()) {
        panel = panel.add(label(at, SIDE + 18.0, &(first + tick).to_string()));
    }
    for (tick, at) in ticks(table.items.len()) {
        let name = audit
            .items
            .get(tick)
            .map(|name| printable(&name.to_string()))
            .unwrap_or_default();
        let name: String = name.chars().take(7).collect();
        panel = panel.add(label(-6.0, at + 4.0, &name).set("text-anchor", "end"));
    }
    panel
}

/// Five of an axis's `len` entries, each with its place along it.
fn ticks(len: usize) -> impl Iterator<Item = (usize, f64)> {
    (0..=4)
        .map(move |quarter| (len - 1) * quarter / 4)
        .map(move |tick| (tick, (tick as f64 + 0.5) * SIDE / len as f64))
}

fn colour_scale(span: f64) -> Group {
    let left = -48.0;
    let step = SIDE / f64::from(2 * SHADES + 1);
    let top = |shade: i32| f64::from(SHADES - shade) * step;
    let scale = (-SHADES..=SHADES).fold(
        Group::new().set("shape-rendering", "crispEdges"),
        |scale, shade| scale.add(rectangle(left, top(shade), 16.0, step, &colour(shade))),
    );
    let marks = [
        (SHADES, format!("+{span}%")),
        (0, "fair share".into()),
        (-SHADES, format!("−{span}%")),
    ];
    marks.into_iter().fold(
        scale.add(rectangle(left, 0.0, 16.0, SIDE, "none").set("stroke", "#888")),
        |scale, (shade, text)| {
            scale.add(
                label(left + 22.0, top(shade) + step / 2.0 + 4.0, &text)
                    .set("text-anchor", "start"),
            )
        },
    )
}

/// From blue through white to red, which colour-blind readers can tell apart too.
fn colour(shade: i32) -> String {
    let full = if shade < 0 {
        [25, 90, 170]
    } else {
        [185, 30, 40]
    };
    let [red, green, blue] = full.map(|channel| 255 + (channel - 255) * shade.abs() / SHADES);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, fill: &str) -> Rectangle {
    Rectangle::new()
        .set("x", x)
        .set("y", y)
        .set("width", width)
        .set("height", height)
        .set("fill", fill)
}

fn label(x: f64, y: f64, text: &str) -> Text {
    Text::new(text)
        .set("x", x)
        .set("y", y)
        .set("text-anchor", "middle")
}
