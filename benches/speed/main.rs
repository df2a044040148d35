//! Prints tables of times, among them those of `docs/performance.md`.
//! Name sections to run only those: `cargo bench -- shuffle`.

mod any_deck;
mod audit;
mod baseline;
mod cards;
mod chart;
mod costly;
mod growth;
mod huge_row;
mod lines;
mod outlets;
mod page_faults;
mod peers;
#[path = "../../tests/suite/process.rs"]
mod process;
mod scripts;
mod server;
#[path = "../../examples/equity.rs"]
#[expect(dead_code, reason = "the example's main function isn't called")]
mod showdown;
mod shuffle;
mod soak;
mod timing;

fn main() {
    if std::env::args().any(|argument| argument == shuffle::SCALAR_ROW) {
        return shuffle::scalar_row();
    }
    if std::env::args().any(|argument| argument == outlets::FASTRAND_PROCESS) {
        return outlets::fastrand_process();
    }
    if let Ok(size) = std::env::var(huge_row::FASTRAND_ROW) {
        return huge_row::fastrand_row(&size);
    }
    let sections: &[(&str, fn())] = &[
        ("shuffle", shuffle::full_rows),
        ("other", shuffle::other_rows),
        ("secret", shuffle::secret_rows),
        ("command", outlets::sweep),
        ("every-size", outlets::every_size),
        ("huge", huge_row::huge_row),
        ("backends", outlets::backends),
        ("baseline", baseline::baseline),
        ("outlets", outlets::outlets),
        ("lines", lines::lines),
        ("long-lists", lines::long_lists),
        ("seeking", shuffle::seeking),
        ("threads", shuffle::two_threads),
        ("processes", outlets::two_threads),
        ("deals", cards::deals),
        ("any-deck", any_deck::any_deck),
        ("scripts", scripts::scripts),
        ("growth", growth::growth),
        ("audit", audit::audit),
        ("memory", server::memory),
        ("faults", page_faults::page_faults),
        ("latency", server::latency),
        ("soak", soak::usual_limits),
        ("soak-small", soak::small_limits),
    ];
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    for (name, run) in sections {
        // These take minutes or gigabytes, so they run only when they are named.
        let is_usual = !["every-size", "long-lists", "soak", "soak-small"].contains(name);
        if wanted.is_empty() && is_usual || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}
