//! Time per item against size, on logarithmic axes.

use svg::Document;
use svg::node::element::{Circle, Line, Polyline, Rectangle, Text};

const COLOURS: [&str; 3] = ["#b91e28", "#195aaa", "#777"];

/// `points` holds each size and the nanoseconds per item of each rival.
pub fn time_per_item(names: [&str; 3], points: &[(f64, [f64; 3])]) -> String {
    let x = |size: f64| 70.0 + 90.0 * (size.log10() - 1.0);
    let y = |time: f64| 360.0 - 40.0 * (time / 0.25).log2();
    let label = |x: f64, y: f64, text: &str, anchor| {
        Text::new(text)
            .set("x", x)
            .set("y", y)
            .set("text-anchor", anchor)
    };
    let rule = |[x1, y1, x2, y2]: [f64; 4]| {
        Line::new()
            .set("x1", x1)
            .set("y1", y1)
            .set("x2", x2)
            .set("y2", y2)
            .set("stroke", "#ddd")
    };
    let mut chart = Document::new()
        .set("viewBox", (0, 0, 700, 410))
        .set("width", 700)
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .add(
            Rectangle::new()
                .set("width", 700)
                .set("height", 410)
                .set("fill", "white"),
        )
        .add(label(
            340.0,
            22.0,
            "Nanoseconds per item of a full shuffle, on one thread (lower is better)",
            "middle",
        ))
        .add(label(340.0, 400.0, "size", "middle"));
    for time in (-2..=6).map(|power| 2f64.powi(power)) {
        chart = chart
            .add(rule([x(1e1), y(time), x(1e7), y(time)]))
            .add(label(62.0, y(time) + 4.0, &format!("{time} ns"), "end"));
    }
    for size in (1..=7).map(|power| 10f64.powi(power)) {
        chart = chart
            .add(rule([x(size), y(0.25), x(size), y(64.0)]))
            .add(label(x(size), 378.0, &size.to_string(), "middle"));
    }
    for (rival, (name, colour)) in names.into_iter().zip(COLOURS).enumerate() {
        let line: Vec<_> = points
            .iter()
            .map(|&(size, times)| (x(size) as f32, y(times[rival]) as f32))
            .collect();
        for &(x, y) in &line {
            chart = chart.add(
                Circle::new()
                    .set("cx", x)
                    .set("cy", y)
                    .set("r", 3)
                    .set("fill", colour),
            );
        }
        chart = chart
            .add(
                label(
                    620.0,
                    f64::from(line[line.len() - 1].1) + 4.0,
                    name,
                    "start",
                )
                .set("fill", colour),
            )
            .add(
                Polyline::new()
                    .set("points", line)
                    .set("fill", "none")
                    .set("stroke", colour)
                    .set("stroke-width", 2),
            );
    }
    chart.to_string()
}
