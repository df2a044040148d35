//! Whether a steady stream needs new memory.

use nix::sys::resource::{UsageWho, getrusage};

use crate::process::{Server, yates};
use crate::timing::{quietly, table_head};

/// Those of the command, for so many values in rows of `size`.
fn faults_of(size: u64, values: u64, flags: &str) -> i64 {
    let so_far = || {
        getrusage(UsageWho::RUSAGE_CHILDREN)
            .unwrap()
            .minor_page_faults()
    };
    let (before, rows) = (so_far(), values / size);
    quietly(yates(&format!(
        "permute {size} -n {rows} --seed 1 --format raw {flags}"
    )))();
    so_far() - before
}

pub fn page_faults() {
    table_head(&["page faults of", "in 2 × 10^8 values", "in 2 × 10^9"]);
    let print = |name: &str, faults: &dyn Fn(u64) -> i64| {
        println!(
            "| {name} | {} | {} |",
            faults(200_000_000),
            faults(2_000_000_000)
        );
    };
    for size in [52, 1000, 1_000_000] {
        print(&format!("the command, size {size}"), &|values| {
            faults_of(size, values, "")
        });
    }
    print("the server, size 52", &|values| {
        let server = Server::start("");
        faults_of(52, values, &format!("--server {}", server.address));
        server.process.page_faults() as i64
    });
    let server = Server::start("");
    let remote = format!("--server {}", server.address);
    for size in [52, 1_000_000] {
        print(&format!("its client, size {size}"), &|values| {
            faults_of(size, values, &remote)
        });
    }
}
