//! Reads the queue once, keeping only what the listing prints or sorts by.

use classad::{Abort, Expr, Name, Syntax, Value};
use fastlog_core::Result;
use fastlog_core::engine::{Sink, Wait};
use fastlog_core::pack::Slices;
use fastlog_core::query::Query;
use fastlog_core::record::Rows;

use super::batches::Progress;
use super::columns::View;
use super::state::{JobId, State, server_time};
use crate::condor::ads::{AdPrinter, AdSyntax};
use crate::condor::job::universe;
use crate::condor::table::{Table, report_empty_cell};
use crate::{Record, name};

/// What a listing needs of a job besides its id and state.
#[derive(Clone)]
pub enum Keep {
    Nothing,
    /// The ad, or these of its attributes, as printed.
    Ad(AdSyntax, Vec<Name>),
    /// A user's table, and the keys that order its rows.
    Cells(Table, Vec<Expr>),
    /// A built-in table: the job's owner or node, and the cells that follow.
    Row(Table, View),
    /// The job's owner or node, its batch's name, and its [`Progress`].
    Progress {
        node_names: bool,
    },
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub id: JobId,
    pub state: Option<State>,
    pub is_scheduler: bool,
    pub server_time: Option<i64>,
    /// The cluster of the DAGMan job that submitted it.
    pub dag: Option<i64>,
    /// How many enclosing DAGs are in the listing. Set by [`nest`](super::dag::nest).
    pub depth: usize,
    /// What the owner column shows for this job.
    pub label: Label,
    pub megabytes: f64,
    pub progress: Progress,
    /// The index of the job's chunk, and its row in that chunk.
    place: (usize, usize),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Label {
    #[default]
    Missing,
    Owner,
    Node,
}

#[derive(Default)]
struct Texts {
    labels: Slices,
    texts: Slices,
}

pub struct Jobs {
    /// Sorted by id, or by a print format's `GROUP BY`.
    pub entries: Vec<Entry>,
    chunks: Vec<Texts>,
}

impl Jobs {
    pub fn gather(query: &Query, keep: Keep, wait: Wait<'_>) -> Result<Jobs> {
        let by_label = matches!(&keep, Keep::Cells(_, keys) if !keys.is_empty());
        let mut jobs = Jobs { entries: Vec::new(), chunks: Vec::new() };
        let mut abort = None;
        query.run(move || Gatherer::new(&keep)).drain(wait, |output| {
            let (number, places) = (jobs.chunks.len(), output.entries.into_iter().enumerate());
            jobs.entries.extend(places.map(|(at, entry)| Entry { place: (number, at), ..entry }));
            jobs.chunks.push(output.texts);
            abort = abort.or(output.abort);
        })?;
        report_empty_cell(abort, query.context());
        let Jobs { entries, chunks } = &mut jobs;
        entries.sort_by_key(|entry| {
            (by_label.then(|| chunks[entry.place.0].labels.get(entry.place.1)), entry.id)
        });
        Ok(jobs)
    }

    pub fn text(&self, at: usize) -> &[u8] {
        let (chunk, at) = self.entries[at].place;
        self.chunks[chunk].texts.get(at)
    }

    /// Widens a table's growing columns for the cells of all the jobs.
    pub fn make_room_in(&self, table: &mut Table) {
        (0..self.entries.len()).for_each(|at| table.widen(self.text(at)));
    }

    pub fn label(&self, at: usize) -> Option<&[u8]> {
        let Entry { place: (chunk, at), label, .. } = self.entries[at];
        (label != Label::Missing).then(|| self.chunks[chunk].labels.get(at))
    }
}

#[derive(Default)]
struct WorkerOutput {
    entries: Vec<Entry>,
    texts: Texts,
    abort: Option<Abort>,
}

struct Gatherer {
    keep: Keep,
    printer: Option<AdPrinter>,
    output: WorkerOutput,
}

impl Gatherer {
    fn new(keep: &Keep) -> Gatherer {
        let printer =
            if let Keep::Ad(syntax, only) = keep { Some(AdPrinter::new(*syntax, only)) } else { None };
        let mut keep = keep.clone();
        if let Keep::Cells(table, _) | Keep::Row(table, _) = &mut keep {
            *table = table.optimized();
        }
        Gatherer { keep, printer, output: WorkerOutput::default() }
    }
}

impl Sink for Gatherer {
    type Output = WorkerOutput;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            let job = Record::of(row);
            let WorkerOutput { entries, texts: Texts { labels, texts }, abort } = &mut self.output;
            let mut entry = Entry {
                id: JobId::of(job),
                state: State::of(job),
                is_scheduler: universe::of(job) == Some(universe::SCHEDULER),
                server_time: server_time(job),
                dag: dag_cluster(job),
                ..Entry::default()
            };
            match &self.keep {
                Keep::Nothing => {}
                Keep::Ad(..) => {
                    self.printer.iter_mut().for_each(|printer| printer.print(job, &mut texts.bytes))
                }
                Keep::Cells(table, keys) => {
                    for key in keys {
                        let value =
                            row.arena.eval(key, row.fields).unwrap_or_else(|abort| *row.past_limit(abort));
                        value.write(Syntax::Old, &mut labels.bytes);
                        labels.bytes.push(b'\n');
                    }
                    *abort = abort.or(table.cells(job, &mut texts.bytes));
                }
                Keep::Row(table, view) => {
                    entry.label = write_label(job, *view == View::Dag, &mut labels.bytes);
                    entry.megabytes = job.memory_mb().unwrap_or(0.0);
                    *abort = abort.or(table.cells(job, &mut texts.bytes));
                }
                Keep::Progress { node_names } => {
                    entry.label = write_label(job, *node_names, &mut labels.bytes);
                    entry.progress = Progress::of(job, &mut texts.bytes);
                }
            }
            labels.close();
            texts.close();
            entries.push(entry);
        });
    }

    fn flush(&mut self) -> Option<WorkerOutput> {
        (!self.output.entries.is_empty()).then(|| std::mem::take(&mut self.output))
    }
}

fn write_label(job: Record<'_>, node_names: bool, out: &mut Vec<u8>) -> Label {
    let node = node_names.then(|| job.dag_node()).flatten().map(|name| (name, Label::Node));
    let (text, label) =
        node.or_else(|| Some((job.string(name!("Owner"))?, Label::Owner))).unwrap_or_default();
    out.extend_from_slice(text);
    label
}

/// Old versions wrote the id as text.
fn dag_cluster(job: Record<'_>) -> Option<i64> {
    let cluster = match job.value(name!("DAGManJobId")) {
        Value::Int(cluster) => cluster,
        Value::Str(id) => str::from_utf8(id).ok()?.split('.').next()?.parse().ok()?,
        _ => return None,
    };
    (cluster > 0).then_some(cluster)
}
