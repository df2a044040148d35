//! Buffers whose size the user decides, and how much memory there is for them.

use std::path::Path;

use yates::Error;

/// An empty vector with room for `len` items, or an error where `Vec` would abort.
pub(crate) fn with_room<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    items
        .try_reserve_exact(len)
        .map_err(|_| lacking::<T>(len))?;
    Ok(items)
}

/// Like `Vec::push`, with an error where that would abort. It grows by an eighth, since room counts under
/// `ulimit -v` too.
#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Error> {
    if items.len() == items.capacity() {
        let more = items.len() / 8 + 1024;
        items
            .try_reserve_exact(more)
            .map_err(|_| lacking::<T>(more))?;
    }
    items.push(item);
    Ok(())
}

/// Like `with_room`, but full of zeros that take no time to write.
pub(crate) fn zeros(len: usize) -> Result<Vec<u32>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| lacking::<u32>(len))
}

fn lacking<T>(len: usize) -> Error {
    Error::out_of_memory(len as u64 * size_of::<T>() as u64)
}

/// How much memory this process may use: the least of the machine's, its cgroups' and its own limits.
pub(crate) fn allowed_bytes() -> u64 {
    /// For systems that have no /proc.
    const ASSUMED: u64 = 8 << 30;
    least_limit(|path| std::fs::read_to_string(path).ok()).unwrap_or(ASSUMED)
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
