//! The position tables as a heat map.

use svg::node::element::{Group, Path, Rectangle, Text};
use svg::{Document, Node};

use super::findings::Verdict;
use super::item::Item;
use super::outcome::Audit;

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
    let mut span = 1f64;
    let cells = audits
        .iter()
        .flat_map(|audit| audit.evidence.table().cells());
    for (count, expected) in cells.filter(|&(_, expected)| expected > 0.0) {
        let noise = 100.0 * MIN_SPAN / expected.sqrt();
        span = span.max(excess(count, expected).abs().max(noise).ceil());
    }

    let width = PANEL * audits.len() as f64 + 110.0;
    let height = TOP + SIDE + 52.0;
    let rows = audits[0].evidence.table().rows;
    let title = format!("How often each item lands at each position, in {rows} rows");
    let mut document = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("height", height)
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .add(rectangle(0.0, 0.0, width, height, "white"))
        .add(label(width / 2.0, 22.0, &title).set("font-size", 14));
    let panels = audits.iter().map(|audit| panel(audit, span));
    for (part, at) in panels.chain([colour_scale(span)]).zip(0..) {
        let left = LEFT + PANEL * f64::from(at);
        document.append(part.set("transform", format!("translate({left} {TOP})")));
    }
    document.to_string()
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
        let (x, y) = (cell / bins, cell % bins);
        outlines[(shade + SHADES) as usize] += &format!("M{x} {y}h1v1h-1z");
    }
    let scale = format!("scale({} {})", SIDE / columns as f64, SIDE / bins as f64);
    let mut grid = Group::new()
        .set("transform", scale)
        .set("shape-rendering", "crispEdges");
    for (outline, shade) in outlines.into_iter().zip(-SHADES..) {
        if !outline.is_empty() {
            grid.append(Path::new().set("d", outline).set("fill", colour(shade)));
        }
    }

    let verdict = match audit.verdict() {
        Verdict::Pass => "passes",
        Verdict::Fail => "fails",
        Verdict::None => "no verdict",
    };
    let mut name = audit.printable_name();
    if let Some((from, _)) = name.char_indices().nth_back(28) {
        name.replace_range(..from, "…");
    }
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
        let name = format!("{:.7}", audit.printable_item(tick).unwrap_or_default());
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
    let mut scale = Group::new().set("shape-rendering", "crispEdges");
    for shade in -SHADES..=SHADES {
        scale.append(rectangle(left, top(shade), 16.0, step, &colour(shade)));
    }
    scale.append(rectangle(left, 0.0, 16.0, SIDE, "none").set("stroke", "#888"));
    let (above, below) = (format!("+{span}%"), format!("−{span}%"));
    for (shade, text) in [(SHADES, &*above), (0, "fair share"), (-SHADES, &below)] {
        let mark = label(left + 22.0, top(shade) + step / 2.0 + 4.0, text);
        scale.append(mark.set("text-anchor", "start"));
    }
    scale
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
