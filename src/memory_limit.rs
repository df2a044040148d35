//! How much memory there is for buffers whose size the user decides.

use std::path::Path;

/// The bytes that this process may use: the least of the machine's memory, its cgroups' limits and its own.
/// `None` on a system that has no `/proc`.
pub fn memory_limit() -> Option<u64> {
    least_limit(|path| std::fs::read_to_string(path).ok())
}

fn least_limit(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    // No limit is written as a word.
    let number_after = |label: &str, path: &Path| {
        let text = read(path)?;
        text.split_once(label)?
            .1
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()
    };
    let mut limits = vec![
        number_after("MemTotal:", "/proc/meminfo".as_ref()).map(|kib| kib << 10),
        number_after("Max address space", "/proc/self/limits".as_ref()),
        number_after("Max data size", "/proc/self/limits".as_ref()),
    ];
    for line in read("/proc/self/cgroup".as_ref())
        .unwrap_or_default()
        .lines()
    {
        let (root, files) = match Vec::from_iter(line.splitn(3, ':'))[..] {
            [_, "", _] => ("/sys/fs/cgroup", &["memory.max", "memory.high"][..]),
            [_, "memory", _] => ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"][..]),
            _ => continue,
        };
        // Any group above ours may have the limit. In a container, ours is the root.
        for group in Path::new(line.split_once(":/").unwrap_or_default().1).ancestors() {
            let folder = Path::new(root).join(group);
            limits.extend(
                files
                    .iter()
                    .map(|file| number_after("", &folder.join(file))),
            );
        }
    }
    limits.into_iter().flatten().min()
}

#[cfg(test)]
mod tests {
    use super::least_limit;

    #[test]
    fn the_least_limit_counts_wherever_it_is_set() {
        let with = |cgroups: &str, limited: &str, limit: &str| {
            least_limit(|path| match path.to_str().unwrap() {
                path if path == limited => Some(limit.into()),
                "/proc/meminfo" => Some("MemTotal:  4000 kB\nMemFree: 1 kB\n".into()),
                "/proc/self/cgroup" => Some(cgroups.into()),
                path => path.ends_with("memory.max").then(|| "max\n".into()),
            })
        };
        let limits = "Max data size  unlimited  unlimited  bytes\nMax address space  7  8  bytes\n";
        assert_eq!(with("0::/a/b\n", "", ""), Some(4_096_000));
        assert_eq!(with("0::/\n", "/proc/self/limits", limits), Some(7));
        assert_eq!(
            with("0::/a/b\n", "/sys/fs/cgroup/a/memory.max", "9\n"),
            Some(9)
        );
        assert_eq!(
            with("0::/a/b\n", "/sys/fs/cgroup/c/memory.max", "9\n"),
            Some(4_096_000)
        );
        let of_container = "/sys/fs/cgroup/memory/memory.limit_in_bytes";
        assert_eq!(
            with("3:cpu:/x\n4:memory:/docker/1\n", of_container, "5\n"),
            Some(5)
        );
    }
}
