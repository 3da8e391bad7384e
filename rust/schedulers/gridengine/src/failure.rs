//! The codes in an accounting row's `failed` field.

use std::ops::RangeInclusive;

/// The job was checkpointed, and goes on elsewhere.
pub const MIGRATING: i64 = 24;
pub const RESCHEDULING: i64 = 25;
/// The job exited with 100, and stays in the error state until somebody clears that.
pub const APPLICATION_ERROR: i64 = 30;
/// The job itself ran to its end, and what failed came after it.
pub const AFTER_THE_JOB: RangeInclusive<i64> = 12..=16;

/// What `qacct` prints for a code.
pub fn text(code: i64) -> &'static str {
    match code {
        1 => "assumedly before job",
        2 => "on executing shepherd",
        3 => "before writing config",
        4 => "before writing pid",
        5 => "on reading config file",
        6 => "setting processor set",
        7 => "before prolog",
        8 => "in prolog",
        9 => "before pestart",
        10 => "in pestart",
        11 => "before job",
        12 => "before pestop",
        13 => "in pestop",
        14 => "before epilog",
        15 => "in epilog",
        16 => "releasing processor set",
        17 => "through signal",
        18 => "shepherd returned error",
        19 => "before writing exit_status",
        20 => "found unexpected error file",
        21 => "in recognizing job",
        22 => "removed manually",
        24 => "migrating",
        25 => "rescheduling",
        26 => "opening input/output file",
        27 => "searching requested shell",
        28 => "changing into working directory",
        29 => "AFS setup",
        30 => "application error returned",
        31 => "accessing sgepasswd file",
        32 => "entry is missing in sgepasswd file",
        33 => "wrong password",
        34 => "communicating with Grid Engine Helper Service",
        35 => "before job in Grid Engine Helper Service",
        36 => "checking configured daemons",
        37 => "qmaster enforced h_rt, h_cpu, or h_vmem limit",
        38 => "adding supplementary group",
        100 => "assumedly after job",
        _ => "invalid execution state",
    }
}
