//! CPU time and page faults, as the system counts them.

use std::process::Command;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::timing::quietly;

#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    pub page_faults: i64,
}

/// What `work` adds to the count of this process, or of the children that it waits for.
pub fn usage_of(who: UsageWho, work: impl FnOnce()) -> Usage {
    let now = || {
        let usage = getrusage(who).unwrap();
        (
            (usage.user_time() + usage.system_time()).num_microseconds(),
            usage.minor_page_faults(),
        )
    };
    let before = now();
    work();
    let after = now();
    Usage {
        seconds: (after.0 - before.0) as f64 / 1e6,
        page_faults: after.1 - before.1,
    }
}

pub fn usage_of_command(command: Command) -> Usage {
    usage_of(UsageWho::RUSAGE_CHILDREN, quietly(command))
}
