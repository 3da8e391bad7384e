//! Which columns a table of whole records shows, when there is no room for all.

use classad::Name;

const WIDTH: usize = 120;
const GAP: usize = 2;

/// The columns that say most about a row, the most telling first.
#[rustfmt::skip]
const PREFERRED: [&str; 49] = [
    // The views
    "dag", "node", "job_id", "run", "tries", "outcome", "status",
    // Events, job ads, slot ads and accounting
    "Cluster", "Proc", "ClusterId", "ProcId", "job_number", "task_number", "owner", "JobStatus", "timestamp",
    "exit_code", "ExitCode", "ReturnValue", "exit_status", "failed", "end_time", "CompletionDate",
    "wall_time", "RemoteWallClockTime", "ru_wallclock", "cpus", "RequestCpus", "slots",
    "memory_used_mb", "MemoryUsage", "memory_requested_mb", "RequestMemory", "Memory", "maxvmem",
    "name", "job_name", "State", "Activity", "MyType", "host", "hostname", "LastRemoteHost",
    "cpu_time", "cpu", "queue", "qname", "Cmd", "reason",
];

/// Whether each column is shown. `widths` has none for a column with no values.
pub fn shown_columns(names: &[Name], widths: &[Option<usize>]) -> Vec<bool> {
    let needed = |place: usize| widths[place].unwrap_or(names[place].as_bytes().len()) + GAP;
    if (0..names.len()).map(needed).sum::<usize>() <= WIDTH + GAP {
        return vec![true; names.len()];
    }
    let rank = |name: &Name| PREFERRED.iter().position(|preferred| name.matches(preferred.as_bytes()));
    let mut places: Vec<_> = (0..names.len()).collect();
    places.sort_by_key(|&place| (widths[place].is_none(), rank(&names[place]).unwrap_or(usize::MAX)));
    // Where some columns are known to matter, the last gap is not filled with one that does not.
    let has_preferred = names.iter().filter_map(rank).count() > 4;
    let has_values = widths.iter().any(Option::is_some);
    let (mut shown, mut room) = (vec![false; names.len()], WIDTH + GAP);
    for (turn, place) in places.into_iter().enumerate() {
        let is_wanted =
            (!has_values || widths[place].is_some()) && (!has_preferred || rank(&names[place]).is_some());
        if turn == 0 || is_wanted && needed(place) <= room {
            (shown[place], room) = (true, room.saturating_sub(needed(place)));
        }
    }
    shown
}

/// The line under a table that leaves columns out.
pub fn footer(shown: &[bool]) -> Option<Vec<u8>> {
    let count = shown.iter().filter(|&&is_shown| is_shown).count();
    let text = || {
        format!(
            "({count} of {} columns; choose with --select, or see all with --format long or csv)\n",
            shown.len()
        )
    };
    (count < shown.len()).then(|| text().into_bytes())
}
