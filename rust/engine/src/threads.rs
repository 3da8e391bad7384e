//! How many worker threads a query may have, given the memory that the process may use.

/// Each worker holds up to 3 MB, so this many keep a query under 100 MB.
const MOST: usize = 24;

/// Deeply nested expressions recurse. The pages are only touched if they do.
pub const STACK_BYTES: usize = 16 << 20;

/// The number asked for, or else one for each core, but no more than there is memory for.
pub fn count(wanted: Option<usize>) -> usize {
    match wanted.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)) {
        0 | 1 => 1,
        wanted => wanted.min(MOST).min(limits::workers().unwrap_or(MOST)).max(1),
    }
}

#[cfg(target_os = "linux")]
mod limits {
    use std::fs::read_to_string;
    use std::path::Path;
    use std::sync::LazyLock;

    use rustix::process::{Resource, getrlimit};

    /// A thread reserves its stack and 64 MiB for `malloc`. Each stage of a query has threads of its own.
    const ADDRESS_BYTES_PER_WORKER: u64 = 256 << 20;
    /// `ulimit -d` counts the stacks, but not what `malloc` has only reserved.
    const DATA_BYTES_PER_WORKER: u64 = 64 << 20;
    /// A cgroup counts only pages in use. This leaves most of them for the result.
    const RESIDENT_BYTES_PER_WORKER: u64 = 32 << 20;

    static CGROUP_LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| {
        cgroup_limit(&read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
    });

    /// `None` if nothing limits memory.
    pub fn workers() -> Option<usize> {
        let free = |resource, used| Some(getrlimit(resource).current?.saturating_sub(in_use(used)?));
        let counts = [
            free(Resource::As, "VmSize:").map(|bytes| bytes / ADDRESS_BYTES_PER_WORKER),
            free(Resource::Data, "VmData:").map(|bytes| bytes / DATA_BYTES_PER_WORKER),
            CGROUP_LIMIT.map(|bytes| bytes / RESIDENT_BYTES_PER_WORKER),
        ];
        counts.into_iter().flatten().min()?.try_into().ok()
    }

    /// The bytes that `/proc/self/status` gives under `label`.
    fn in_use(label: &str) -> Option<u64> {
        let status = read_to_string("/proc/self/status").ok()?;
        let kib = status.split_once(label)?.1.split_whitespace().next()?;
        Some(kib.parse::<u64>().ok()? << 10)
    }

    /// The lowest memory limit of the process's cgroup and those above it, in version 1 or 2 of cgroups.
    fn cgroup_limit(memberships: &str, root: &Path) -> Option<u64> {
        let limit = |line: &str| {
            let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
            let (root, file) = match controllers {
                "" => (root.to_owned(), "memory.max"),
                "memory" => (root.join("memory"), "memory.limit_in_bytes"),
                _ => return None,
            };
            let read = |group| read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
            Path::new(group).ancestors().filter_map(read).min()
        };
        memberships.lines().filter_map(limit).min()
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn the_lowest_limit_above_the_process_counts() {
            let root = tempfile::tempdir().unwrap();
            for (file, limit) in [
                ("batch/job/memory.max", "max\n"),
                ("batch/memory.max", "5000\n"),
                ("memory.max", "9000\n"),
                ("memory/old/memory.limit_in_bytes", "700\n"),
            ] {
                let file = root.path().join(file);
                std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                std::fs::write(file, limit).unwrap();
            }
            assert_eq!(cgroup_limit("0::/batch/job\n", root.path()), Some(5000));
            assert_eq!(cgroup_limit("5:cpu:/batch\n4:memory:/old\n", root.path()), Some(700));
            assert_eq!(cgroup_limit("4:memory:/unlimited\n", root.path()), None);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod limits {
    pub fn workers() -> Option<usize> {
        None
    }
}
