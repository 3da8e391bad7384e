//! The text that qacct prints for the signal that ended a job.

use std::borrow::Cow;

/// Always Linux's signal names, because the job ran on the cluster and not on this machine.
pub fn signal(number: i64) -> Cow<'static, str> {
    const NAMES: [&str; 31] = [
        "Hangup",
        "Interrupt",
        "Quit",
        "Illegal instruction",
        "Trace/breakpoint trap",
        "Aborted",
        "Bus error",
        "Floating point exception",
        "Killed",
        "User defined signal 1",
        "Segmentation fault",
        "User defined signal 2",
        "Broken pipe",
        "Alarm clock",
        "Terminated",
        "Stack fault",
        "Child exited",
        "Continued",
        "Stopped (signal)",
        "Stopped",
        "Stopped (tty input)",
        "Stopped (tty output)",
        "Urgent I/O condition",
        "CPU time limit exceeded",
        "File size limit exceeded",
        "Virtual timer expired",
        "Profiling timer expired",
        "Window changed",
        "I/O possible",
        "Power failure",
        "Bad system call",
    ];
    match number {
        1..=31 => NAMES[number as usize - 1].into(),
        34..=64 => format!("Real-time signal {}", number - 34).into(),
        _ => format!("Unknown signal {number}").into(),
    }
}
