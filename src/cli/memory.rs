//! How much memory the work may take, and giving it back between files.

use rustix::process::{Resource, getrlimit};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Half of the least that the machine and its cgroups allow, or `None` where the system does not say.
pub fn safe_share() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let cgroups = [system.cgroup_limits(), own].into_iter().flatten().map(|limits| limits.total_memory);
    // Stacks and the allocator's arenas take much address space and little memory.
    let address_space = getrlimit(Resource::As).current.map(|bytes| bytes / 2);
    share(cgroups.chain([system.total_memory()]).chain(address_space))
}

fn share(limits: impl IntoIterator<Item = u64>) -> Option<usize> {
    let least = limits.into_iter().filter(|&bytes| bytes > 0).min()?;
    Some(usize::try_from(least / 2).unwrap_or(usize::MAX))
}

/// The limit is on the resident size of the process, so what one file freed must not count against the next.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_known_limit_decides() {
        assert_eq!(share([8 << 30, 0, 1 << 30]), Some(1 << 29));
        assert_eq!(share([0]), None);
    }
}
