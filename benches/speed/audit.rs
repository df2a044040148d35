//! The audit, against the time that shuffling its rows takes.

use crate::each_type;
use crate::peers::{Work, rand};
use crate::process::yates;
use crate::timing::{duration, quietly, race, table_head};

pub fn audit() {
    let work = Work::new(52, 52);
    let audit = |count| vec![quietly(yates(&format!("audit 52 --seed 1 -n {count}")))];
    let [rand, million, ten_million] = race([each_type!(rand(work)), audit("1e6"), audit("1e7")]);
    let shuffling = rand / work.rows as f64 * 1e6;
    table_head(&[
        "audit of 10^6 rows of 52",
        "× rand's time to shuffle them",
        "10^7 rows",
        "× 10^6 rows",
    ]);
    println!(
        "| {} | {:.1} | {} | {:.1} |",
        duration(million),
        million / shuffling,
        duration(ten_million),
        ten_million / million
    );
}
