//! The command's formats, as whole processes on one thread, writing to /dev/null.

use std::io::Write;

use crate::peers::{Work, ours};
use crate::process::yates;
use crate::timing::{COMPARISON, Way, pool, print_comparison, quietly, race, table_head};

const ROWS: usize = 1 << 23;

pub fn outlets() {
    table_head(&COMPARISON);
    let command = |format| {
        vec![quietly(yates(&format!("permute 52 -n {ROWS} --seed 1 --threads 1 --format {format}")))]
    };

    // Equally long runs, so that both meet the same amount of noise.
    let [text, peer] = race([command("text"), vec![fastrand_and_itoa(ROWS / 4)]]);
    print_comparison("52 as `text`", "fastrand and itoa", [text, 4.0 * peer].map(|time| time / ROWS as f64));

    let work = Work::new(52, 52);
    let mut fill = ours::<u8>(work, &work.request().build().unwrap());
    let kernel: Way = Box::new(move || (0..ROWS / work.rows).for_each(|_| fill()));
    let times = pool(1).install(|| race([command("raw"), vec![kernel]]));
    print_comparison("52 as `raw`", "our own kernel", times.map(|time| time / ROWS as f64));
}

fn fastrand_and_itoa(rows: usize) -> Way<'static> {
    Box::new(move || {
        let mut sink = std::fs::File::options().write(true).open("/dev/null").unwrap();
        let (mut generator, mut digits, mut text) =
            (fastrand::Rng::with_seed(1), itoa::Buffer::new(), Vec::new());
        for _ in 0..rows {
            let mut row: [u32; 52] = std::array::from_fn(|value| value as u32);
            generator.shuffle(&mut row);
            for value in row {
                text.extend(digits.format(value as u8).as_bytes());
                text.push(b' ');
            }
            text.pop();
            text.push(b'\n');
            if text.len() > 1 << 16 {
                sink.write_all(&text).unwrap();
                text.clear();
            }
        }
        sink.write_all(&text).unwrap();
    })
}
