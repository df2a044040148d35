//! The engine against other shuffles.

use crate::each_type;
use crate::peers::{Work, fastrand, ours, rand};
use crate::timing::{Way, duration, pool, race, table_head};

pub fn against_peers() {
    table_head(&["row", "Yates", "fastrand", "rand", "× fastrand", "× rand"]);
    let sizes = [10, 52, 100, 256, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
    for work in [Work::new(52, 9)].into_iter().chain(sizes.map(|size| Work::new(size, size))) {
        let rows = work.request().build().unwrap();
        let rivals = [each_type!(ours(work, &rows)), each_type!(fastrand(work)), each_type!(rand(work))];
        let times @ [ours, fastrand, rand] = pool(1).install(|| race(rivals));
        let times = times.map(|time| duration(time / work.rows as f64)).join(" | ");
        println!("| {} | {times} | {:.2} | {:.2} |", work.name(), fastrand / ours, rand / ours);
    }
}

pub fn two_threads() {
    table_head(&["size", "one thread", "two threads", "×"]);
    for size in [10, 52, 100, 1000, 10_000, 100_000, 1_000_000] {
        let work = Work { size, take: size, rows: 32_000_000 / size };
        let on_threads = |threads| -> Vec<Way> {
            let rows = work.request().build().unwrap();
            let (pool, mut fill) = (pool(threads), each_type!(ours(work, &rows)).pop().unwrap());
            vec![Box::new(move || pool.install(&mut fill))]
        };
        let [one, two] = race([1, 2].map(on_threads)).map(|time| time / work.rows as f64);
        println!("| {size} | {} | {} | {:.2} |", duration(one), duration(two), one / two);
    }
}
