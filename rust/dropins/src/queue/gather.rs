//! The one pass over the input, which keeps a few numbers and a little text of each job.

use classad::{Abort, Expr, Name, Syntax, Value};
use fastlog_core::Result;
use fastlog_core::engine::{Rows, Sink, Wait};
use fastlog_core::query::Query;
use fastlog_core::query::pack::Slices;

use super::batches::Progress;
use super::columns::View;
use super::state::{JobId, State, server_time};
use crate::condor::ads::{AdPrinter, AdSyntax};
use crate::condor::job::universe;
use crate::condor::table::{Table, remark_on};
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
    /// How many of the DAGs above it are in the listing, once [`nest`](super::dag::nest) has looked.
    pub depth: usize,
    /// Whether its label is missing, its owner or its node's name.
    pub label: Label,
    pub megabytes: f64,
    pub progress: Progress,
    /// The piece of the input that it was in, and its place there.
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
    /// In id order, unless a print format has another.
    pub entries: Vec<Entry>,
    pieces: Vec<Texts>,
}

impl Jobs {
    pub fn gather(query: &Query, keep: Keep, wait: Wait<'_>) -> Result<Jobs> {
        let by_label = matches!(&keep, Keep::Cells(_, keys) if !keys.is_empty());
        let mut jobs = Jobs { entries: Vec::new(), pieces: Vec::new() };
        let mut abort = None;
        query.run(move || Gatherer::new(&keep)).drain(wait, |piece| {
            let (number, places) = (jobs.pieces.len(), piece.entries.into_iter().enumerate());
            jobs.entries.extend(places.map(|(at, entry)| Entry { place: (number, at), ..entry }));
            jobs.pieces.push(piece.texts);
            abort = abort.or(piece.abort);
        })?;
        remark_on(abort, query.context());
        let Jobs { entries, pieces } = &mut jobs;
        entries.sort_by_key(|entry| {
            (by_label.then(|| pieces[entry.place.0].labels.get(entry.place.1)), entry.id)
        });
        Ok(jobs)
    }

    pub fn text(&self, at: usize) -> &[u8] {
        let (piece, at) = self.entries[at].place;
        self.pieces[piece].texts.get(at)
    }

    /// Widens a table's growing columns for the cells of all the jobs.
    pub fn make_room_in(&self, table: &mut Table) {
        (0..self.entries.len()).for_each(|at| table.widen(self.text(at)));
    }

    pub fn label(&self, at: usize) -> Option<&[u8]> {
        let Entry { place: (piece, at), label, .. } = self.entries[at];
        (label != Label::Missing).then(|| self.pieces[piece].labels.get(at))
    }
}

#[derive(Default)]
struct Piece {
    entries: Vec<Entry>,
    texts: Texts,
    abort: Option<Abort>,
}

struct Gatherer {
    keep: Keep,
    printer: Option<AdPrinter>,
    piece: Piece,
}

impl Gatherer {
    fn new(keep: &Keep) -> Gatherer {
        let printer =
            if let Keep::Ad(syntax, only) = keep { Some(AdPrinter::new(*syntax, only)) } else { None };
        let mut keep = keep.clone();
        if let Keep::Cells(table, _) | Keep::Row(table, _) = &mut keep {
            *table = table.optimized();
        }
        Gatherer { keep, printer, piece: Piece::default() }
    }
}

impl Sink for Gatherer {
    type Output = Piece;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            let job = Record::of(row);
            let Piece { entries, texts: Texts { labels, texts }, abort } = &mut self.piece;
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

    fn flush(&mut self) -> Option<Piece> {
        (!self.piece.entries.is_empty()).then(|| std::mem::take(&mut self.piece))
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
