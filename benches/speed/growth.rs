//! How the time of a condition or script grows with its text.

use crate::process::yates;
use crate::timing::{duration, quietly, race, table_head};

/// The text of this size, and the flags that run it from `FILE`.
type Work = fn(usize) -> (String, String);

pub fn growth() {
    table_head(&["text", "a tenth of it", "all of it", "×"]);
    let works: [(&str, usize, Work); 3] = [
        (
            "a condition of 30,000 terms, 10^5 deals",
            15_000,
            long_condition,
        ),
        (
            "a script of 30,000 averages, 10^4 deals",
            30_000,
            many_averages,
        ),
        (
            "8,000 names and 1,000 frequencies, one deal",
            1000,
            many_names,
        ),
    ];
    for (name, size, work) in works {
        let files = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let ways = [(size / 10, &files[0]), (size, &files[1])].map(|(size, file)| {
            let (text, flags) = work(size);
            std::fs::write(file, text).unwrap();
            let flags = flags.replace("FILE", file.path().to_str().unwrap());
            vec![quietly(yates(&format!("{flags} --seed 1 --threads 1")))]
        });
        let [tenth, all] = race(ways);
        println!(
            "| {name} | {} | {} | {:.1} |",
            duration(tenth),
            duration(all),
            all / tenth
        );
    }
}

fn long_condition(size: usize) -> (String, String) {
    let text = format!(
        "a=hcp(north) b=hcp(south) condition a{}",
        "+b-a".repeat(size)
    );
    (
        text,
        "deal bridge --condition @FILE --end 1e5 --average 1".into(),
    )
}

fn many_averages(size: usize) -> (String, String) {
    let actions: String = (0..size)
        .map(|number| format!("average hcp(north) + {number},"))
        .collect();
    (format!("action {actions}"), "dealer FILE -g 1e4".into())
}

fn many_names(size: usize) -> (String, String) {
    let names: String = (0..8 * size)
        .map(|number| format!("n{number}=1 "))
        .collect();
    (
        names + "1",
        format!(
            "deal bridge --condition @FILE -n 1{}",
            " --frequency 1,2".repeat(size)
        ),
    )
}
