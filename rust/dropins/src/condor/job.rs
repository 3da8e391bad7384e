//! Values that HTCondor's tools derive from a job's attributes.

use crate::{Record, name};

pub const IDLE: i64 = 1;
pub const RUNNING: i64 = 2;
pub const REMOVED: i64 = 3;
pub const COMPLETED: i64 = 4;
pub const HELD: i64 = 5;
pub const TRANSFERRING_OUTPUT: i64 = 6;
pub const SUSPENDED: i64 = 7;

/// Values of `JobUniverse`.
pub mod universe {
    pub const VANILLA: i64 = 5;
    pub const SCHEDULER: i64 = 7;
    pub const MPI: i64 = 8;
    pub const GRID: i64 = 9;
    pub const JAVA: i64 = 10;
    pub const PARALLEL: i64 = 11;
    pub const LOCAL: i64 = 12;
    pub const VM: i64 = 13;

    pub fn of(job: crate::Record<'_>) -> Option<i64> {
        job.int(crate::name!("JobUniverse"))
    }
}

impl<'a> Record<'a> {
    /// `41.0`
    pub fn id(self) -> Option<&'a [u8]> {
        let (mut cluster, mut proc) = (itoa::Buffer::new(), itoa::Buffer::new());
        let cluster = cluster.format(self.int(name!("ClusterId"))?);
        let proc = proc.format(self.int(name!("ProcId")).unwrap_or(0));
        Some(self.concat(&[cluster.as_bytes(), b".", proc.as_bytes()]))
    }

    /// The job's name in the DAG that submitted it.
    pub fn dag_node(self) -> Option<&'a [u8]> {
        self.string(name!("DAGNodeName")).filter(|_| self.has(name!("DAGManJobId")))
    }

    /// `JobBatchName`, or else a name made from the job's DAG or node.
    pub fn batch_name(self) -> Option<&'a [u8]> {
        Some(match self.string(name!("JobBatchName")) {
            Some(name) => name,
            None if universe::of(self) == Some(universe::SCHEDULER) => {
                self.written(|out| write!(out, "DAG: {}", self.int(name!("ClusterId")).unwrap_or(0)))
            }
            None => self.concat(&[b"NODE: ", self.dag_node()?]),
        })
    }

    /// The measured memory use, or else the image size.
    pub fn memory_mb(self) -> Option<f64> {
        let measured = self.int(name!("MemoryUsage")).map(|megabytes| megabytes as f64);
        measured.or_else(|| Some(self.int(name!("ImageSize"))? as f64 / 1024.0))
    }

    /// The `ST` column: a letter, or an arrow and perhaps a `q` while files are transferred or queued.
    pub fn status(self) -> Option<[u8; 2]> {
        let status = self.int(name!("JobStatus"))?;
        let queued = || if self.is(name!("TransferQueued")) { b'q' } else { b' ' };
        Some(if status == TRANSFERRING_OUTPUT || self.is(name!("TransferringOutput")) {
            [queued(), b'>']
        } else if self.is(name!("TransferringInput")) {
            [b'<', queued()]
        } else {
            [status_letter(status), b' ']
        })
    }

    /// The `CMD` column: the job's description in parentheses, or else its program and arguments.
    pub fn description(self) -> Option<&'a [u8]> {
        let path = self.string(name!("Cmd"))?;
        let either = |first, second| {
            self.string(first).or_else(|| self.string(second)).filter(|text| !text.is_empty())
        };
        if let Some(description) = either(name!("MATCH_EXP_JobDescription"), name!("JobDescription")) {
            return Some(self.concat(&[b"(", description, b")"]));
        }
        let program = &path[memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)..];
        let arguments = either(name!("Arguments"), name!("Args"));
        Some(arguments.map_or(program, |arguments| self.concat(&[program, b" ", arguments])))
    }
}

fn status_letter(status: i64) -> u8 {
    usize::try_from(status).ok().and_then(|status| b" IRXCH>SFB".get(status)).copied().unwrap_or(b' ')
}
