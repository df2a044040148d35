//! What a script prints at its end, in `dealer`'s layouts to the byte.

use std::io::{self, Write};

use yates_core::script::{Action, Axis};
use yates_core::{Average, Frequency, Seat, Tally};

use super::printer::{COLUMN, side_by_side};

/// `deals` are all that the script kept, if it prints pages of them. With `None`, those are left out.
pub(super) fn report(
    actions: &[Action],
    tally: &Tally,
    deals: Option<&[u8]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut averages = tally.averages.iter();
    let mut frequencies = tally.frequencies.iter();
    for action in actions {
        match action {
            Action::Pages(seats) => {
                let Some(deals) = deals else { continue };
                for seat in Seat::ALL.into_iter().filter(|seat| seats.contains(seat)) {
                    page(deals, seat, out)?;
                }
            }
            Action::Average(label, _) => {
                if let Some(label) = label {
                    out.write_all(label)?;
                    write!(out, ": ")?;
                }
                let mean = averages.next().and_then(Average::mean);
                writeln!(out, "{}", mean.map_or("-nan".into(), six_digits))?;
            }
            Action::Frequency(label, axes) => {
                let frequency = frequencies.next().expect("each of these actions has one");
                out.write_all(&[&b"Frequency "[..], label, b":\n"].concat())?;
                match axes[..] {
                    [rows, columns] => table(frequency, rows, columns, out)?,
                    _ => list(frequency, axes[0], out)?,
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// One seat's hands, four abreast, and a form feed.
fn page(deals: &[u8], seat: Seat, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "\n\n{} hands:\n\n\n\n", seat.name())?;
    for (four_deals, first) in deals.chunks(4 * 52).zip((1..).step_by(4)) {
        let all_hands = four_deals.as_chunks().0.iter().copied();
        let hands: Vec<[u8; 13]> = all_hands.skip(seat as usize).step_by(4).collect();
        for number in (first..).take(hands.len()) {
            write!(out, "{number:4}.{}", " ".repeat(COLUMN - 5))?;
        }
        writeln!(out)?;
        side_by_side(&hands, out)?;
    }
    write!(out, "\x0c")
}

fn count(frequency: &Frequency, values: &[i32]) -> u64 {
    frequency.cells.get(values).copied().unwrap_or(0)
}

fn list(
    frequency: &Frequency,
    Axis { low, high, .. }: Axis,
    out: &mut dyn Write,
) -> io::Result<()> {
    for value in low - 1..=high + 1 {
        match count(frequency, &[value]) {
            count if (low..=high).contains(&value) => writeln!(out, "{value:5}\t{count:8}")?,
            0 => {}
            count if value < low => writeln!(out, "Low\t{count:8}")?,
            count => writeln!(out, "High\t{count:8}")?,
        }
    }
    Ok(())
}

fn table(frequency: &Frequency, rows: Axis, columns: Axis, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "        Low")?;
    (columns.low..=columns.high).try_for_each(|value| write!(out, " {value:6}"))?;
    writeln!(out, "   High    Sum")?;
    let mut line = |name: String, counts: &[u64]| {
        write!(out, "{name:4}")?;
        counts
            .iter()
            .try_for_each(|count| write!(out, " {count:6}"))?;
        writeln!(out, " {:6}", counts.iter().sum::<u64>())
    };
    let mut sums = vec![0; (columns.high - columns.low + 3) as usize];
    for row in rows.low - 1..=rows.high + 1 {
        let counts: Vec<_> = (columns.low - 1..=columns.high + 1)
            .map(|column| count(frequency, &[row, column]))
            .collect();
        for (sum, count) in sums.iter_mut().zip(&counts) {
            *sum += count;
        }
        let name = match row {
            _ if row < rows.low => "Low".into(),
            _ if row > rows.high => "High".into(),
            _ => format!("{row:4}"),
        };
        line(name, &counts)?;
    }
    line("Sum".into(), &sums)?;
    writeln!(out)
}

/// C's `%g`: six significant digits without trailing zeros, and an exponent if it is far from 1.
fn six_digits(value: f64) -> String {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => String::from(digits.trim_end_matches('0').trim_end_matches('.')),
        false => digits.into(),
    };
    let scientific = format!("{value:.5e}");
    let (mantissa, exponent) = scientific.split_once('e').expect("it has an exponent");
    match exponent.parse::<i32>().expect("the exponent is a number") {
        exponent @ -4..6 => trimmed(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}
